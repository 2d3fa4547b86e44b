"""Golden images: their recipes, and their builds."""
