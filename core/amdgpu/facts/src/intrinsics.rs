//! The signatures and attributes of intrinsics.

use mir::Intrinsic;
use mir::facts::blob::U8Lists;
use mir::ir::IntrinsicRow;

use crate::facts;
use crate::storage::{Table, blob, table};

static SIGNATURES: Table<U8Lists> = table!(blob().lists("intrinsic.signature"));
static FUNCTION_ATTRS: Table<U8Lists> = table!(blob().lists("intrinsic.function_attrs"));
static VALUE_ATTRS: Table<U8Lists> = table!(blob().lists("intrinsic.value_attrs"));

/// `None` past the last intrinsic.
pub fn describe_intrinsic(intrinsic: Intrinsic) -> Option<IntrinsicRow> {
    let row = usize::from(intrinsic.0);
    let name = facts().intrinsic_name(intrinsic);
    if name.is_empty() {
        return None;
    }
    Some(IntrinsicRow {
        name,
        flags: facts().intrinsic_flags(intrinsic),
        signature: SIGNATURES.at(row).bytes(),
        function_attrs: str::from_utf8(FUNCTION_ATTRS.at(row).bytes()).ok()?,
        value_attrs: str::from_utf8(VALUE_ATTRS.at(row).bytes()).ok()?,
    })
}
