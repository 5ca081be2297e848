"""Training sessions: who qualifies, and which papers to use."""
