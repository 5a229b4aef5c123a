//! The Python packages that the runtime needs, as requirements files that are pinned by hash.

#[derive(Debug)]
pub struct Requirements {
    /// What every worker needs.
    pub common: &'static str,
    /// By target, the vendor's packages that only its workers get. They repeat none of the common ones.
    pub vendors: &'static [(&'static str, &'static str)],
}

impl Requirements {
    /// Empty for a target that needs only the common packages.
    pub fn vendor(&self, target: &str) -> &'static str {
        self.vendors.iter().find(|(name, _)| *name == target).map_or("", |(_, pinned)| pinned)
    }

    pub fn on(&self, target: &str) -> String {
        [self.common, self.vendor(target)].concat()
    }
}
