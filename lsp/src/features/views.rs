//! The views of a whole layer.

use ziac_core::output::resolved::resolve;
use ziac_core::{Db, Diagnostic, File, check_layer};

/// What `ziac resolve` prints. Like the command, it gives nothing for a spec with errors.
pub fn resolved(db: &dyn Db, layer: File) -> Option<String> {
    if check_layer(db, layer, &[]).iter().any(Diagnostic::is_error) {
        return None;
    }
    Some(format!("{:#}\n", resolve(db, layer)?))
}
