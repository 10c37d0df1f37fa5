"""From laser scans to views and the causal graph (Provost, Beeson and Kuipers, 2001)."""
