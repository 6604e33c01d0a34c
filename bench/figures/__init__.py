"""The manual's page of figures: which cases it takes, how they are run, and how it is written."""
