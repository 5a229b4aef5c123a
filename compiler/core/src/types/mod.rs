//! Types: the JSON Schema subset, and the decision procedure for it.
