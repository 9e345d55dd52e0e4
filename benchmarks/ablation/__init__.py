"""Time claimlab beside Hugging Face hooks, TransformerLens, nnsight and interp-engine."""
