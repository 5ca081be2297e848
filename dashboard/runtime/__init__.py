"""Jobs, waiting, the workspace, where ratings come from, and sign-in."""
