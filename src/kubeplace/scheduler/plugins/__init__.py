"""One module per upstream plugin."""
