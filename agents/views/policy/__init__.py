"""The policy pages: the list of layers, a layer's editor, the review before publishing, and the history."""
