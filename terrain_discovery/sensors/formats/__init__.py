"""The kinds of file that a bag is made of, each read without being changed."""
