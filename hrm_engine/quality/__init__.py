"""A linear mixed model of continuous quality, and all that is said of single responses and of reliability."""
