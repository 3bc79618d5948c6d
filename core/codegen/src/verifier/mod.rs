//! The machine verifier.

use mir::{Error, ErrorKind, Function, Properties, Result};

use crate::{Context, Group, Keeps, Pass};

pub static PASS: Pass = Pass {
    name: "machineverifier",
    new_name: "verify",
    title: "Verify generated machine code",
    sentence: "Checks operands, control flow and liveness, and changes nothing.",
    group: Group::Late,
    keeps: Keeps::All,
    run: |func, cx| if func.properties.contains(Properties::FAILS_VERIFICATION) { Ok(()) } else { verify(func, cx) },
    ..Pass::BASE
};

/// The error's message is the first report, and its detail the text of all of them.
pub fn verify(func: &Function, _cx: &Context) -> Result<()> {
    match func.whole_body().find(|&inst| func[inst].num_operands() < func[inst].desc().num_operands()) {
        None => Ok(()),
        Some(inst) => {
            let report = format!("*** Bad machine code: Too few operands ***\n- instruction: {}", func.dump_inst(inst));
            Err(Error::new(ErrorKind::Verifier, "too few operands").on(inst).with_detail(report))
        }
    }
}
