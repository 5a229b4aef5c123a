"""The actions of the support graph."""
