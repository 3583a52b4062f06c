"""Working out who is meant: bags, candidates, persistence and the decision to lock."""
