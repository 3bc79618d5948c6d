//! Analyses, the verifier, the pass manager and the passes that every target shares.
