"""What a change has broken, or would break: reviews of a diff, and the verification of edits."""
