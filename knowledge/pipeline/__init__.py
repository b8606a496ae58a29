"""The import pipeline, which takes a file to the records that an agent answers from.

`drafts` stores an upload, or what `fetching` downloaded, as a source's next version. On a worker, `sync` has
`staging` read it, and holds it for review if `column_changes` or `price_changes` finds it suspect.
`publishing` makes its records live, and `embedding_queue` then gives them vectors.
"""
