"""Model folders, the predictors that load them, and the choice of one."""
