"""T1 morphometry: registration, tissue segmentation, cortical thickness and volumes."""
