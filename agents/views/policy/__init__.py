"""The policy pages: every layer, one layer's editor, the review before publishing, and its history."""
