//! The catalog's static pages.

use serde::Serialize;
use serde_json::json;

use crate::templates::Templates;
use crate::{Files, Obstacle};

const ASSETS: [(&str, &[u8]); 2] = [
    ("catalog.css", include_bytes!("../../../codegen-templates/catalog/catalog.css")),
    ("catalog.js", include_bytes!("../../../codegen-templates/catalog/catalog.js")),
];

pub struct Storefront(Templates);

impl Storefront {
    pub fn new() -> Result<Self, Obstacle> {
        Templates::new(&json!({}), &json!({})).map(Self)
    }

    pub fn page(&self, entry: &impl Serialize) -> Result<Vec<u8>, Obstacle> {
        self.0.render("catalog/detail.html", &json!(entry))
    }

    /// The front page, and the files that every page loads.
    pub fn front(&self, catalog: &impl Serialize) -> Result<Files, Obstacle> {
        let mut files: Files = ASSETS.iter().map(|(path, bytes)| ((*path).into(), bytes.to_vec())).collect();
        files.insert("index.html".into(), self.0.render("catalog/index.html", &json!(catalog))?);
        Ok(files)
    }
}
