# The two papers' exact recipes. Every other setting keeps its default.

# Giguère and Dudek: 23 raw samples a channel, 2 principal components, each stride judged alone.
/**/clustering_node:
  ros__parameters:
    terrain_recipe: paper
    paper_components: 2

# Provost, Beeson and Kuipers: a 5 x 5 map, trained online on raw ranges.
/**/view_node:
  ros__parameters:
    views: 25
    view_input: raw
    view_training: online
    view_epochs: 5000
    merge_views: false
    unknown_distance: 0.0
