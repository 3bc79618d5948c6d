//! One instruction can load a channel of four samples of a multisampled image, which beats loading sample by sample.
//!
//! ```text
//! %a = image.load.2dmsaa(dmask 1, %s, %t, sample 0)   =>   %all = image.msaa.load.2dmsaa(dmask 1, %s, %t, sample 0)
//! %b = image.load.2dmsaa(dmask 1, %s, %t, sample 1)        %a = extractelement %all, 0;  %b = extractelement %all, 1
//! ```

use amdgpu::subtarget::Generation;
use amdgpu_facts::Feature;

use crate::prelude::*;

pub static PASS: Pass = Pass {
    name: "amdgpu-image-intrinsic-opt",
    title: "AMDGPU Image Intrinsic Optimizer",
    sentence: "Merges loads of neighbouring samples of a multisampled image.",
    optional: true,
    run: Run::Function(run),
    ..Pass::BASE
};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Form {
    single: &'static str,
    merged: &'static str,
    /// The argument that says which sample. The first is the mask of channels.
    sample: usize,
}

const FORMS: [Form; 2] = [
    Form { single: "llvm.amdgcn.image.load.2dmsaa", merged: "llvm.amdgcn.image.msaa.load.2dmsaa", sample: 3 },
    Form { single: "llvm.amdgcn.image.load.2darraymsaa", merged: "llvm.amdgcn.image.msaa.load.2darraymsaa", sample: 4 },
];

const SAMPLES: u64 = 4;

/// What loads must share. llc does not compare their masks.
#[derive(PartialEq, Eq, Hash)]
struct Quad {
    form: Form,
    ty: TypeId,
    /// From the second on, with the first of the four samples.
    args: Vec<ValueId>,
}

fn run(ir: &mut Module, function: GlobalId, cx: &mut Context) -> Result<()> {
    let st = Gcn::of(cx).st;
    if st.generation() < Generation::Gfx11 || st.has(Feature::MsaaLoadDstSelBug) {
        return Ok(());
    }
    let mut quads: OrderedMap<Quad, Vec<(ValueId, u64)>> = OrderedMap::default();
    for inst in ir.body(function).collect::<Vec<_>>() {
        if ir.has_side_effects(inst) || ir[inst].op.is_terminator() {
            quads.drain(..).try_for_each(|(quad, loads)| merge(ir, &quad, &loads, cx))?;
        } else if let Some((quad, lane)) = as_sample_load(ir, inst) {
            quads.entry(quad).or_default().push((inst, lane));
        }
    }
    Ok(())
}

fn as_sample_load(ir: &mut Module, inst: ValueId) -> Option<(Quad, u64)> {
    let name = ir.intrinsic_name(ir.intrinsic(inst)?);
    let form = FORMS.into_iter().find(|form| form.single == name)?;
    let mut args = ir[inst].args().to_vec();
    let sample = ir.as_uint(args[form.sample])?;
    args[form.sample] = ir.int(ir.value_type(args[form.sample]), sample - sample % SAMPLES);
    Some((Quad { form, ty: ir[inst].ty, args: args.split_off(1) }, sample % SAMPLES))
}

/// It must save instructions, and dwords of addresses and data.
fn pays(loads: u64, channels: u64, is_half: bool) -> bool {
    const ADDRESS: u64 = 3;
    let dwords = |values: u64| ADDRESS + if is_half { values.div_ceil(2) } else { values };
    loads > 1 && loads >= channels && loads * dwords(channels) >= channels * dwords(SAMPLES)
}

fn merge(ir: &mut Module, quad: &Quad, loads: &[(ValueId, u64)], cx: &Context) -> Result<()> {
    let (first, element) = (loads[0].0, ir.scalar_type(quad.ty));
    let mask = ir.as_uint(ir[first].operands[0]).unwrap_or(0);
    let channels: Vec<u64> = [1, 2, 4, 8].into_iter().filter(|bit| mask & bit != 0).collect();
    if !pays(loads.len() as u64, channels.len() as u64, element == TypeId::HALF) {
        return Ok(());
    }
    let merged = ir.intrinsic_named(quad.form.merged);
    let fits = channels.is_empty() || (!ir.is_aggregate(quad.ty) && ir.is_vector(quad.ty) == (channels.len() > 1));
    let Some(merged) = merged.filter(|_| fits) else {
        return Err(Error::crash("the result of this image load does not fit its mask of channels").at(ir[first].span));
    };
    let mut b = Builder::before(ir, first);
    let mut by_channel = Vec::new();
    for channel in channels {
        let (ty, args) = (b.vector_type(element, SAMPLES as u32), [&[b.i32(channel)], &quad.args[..]].concat());
        by_channel.push(b.call_intrinsic_for(ty, merged, &args));
    }
    for &(load, lane) in loads {
        b.loc = b.ir[load].loc();
        b.origin = Some(load);
        let mut value = b.poison(quad.ty);
        for (index, &samples) in by_channel.iter().enumerate() {
            let part = b.extract_element(samples, lane);
            value = if by_channel.len() == 1 { part } else { b.insert_element(value, part, index) };
        }
        cx.did(load, || "taken from a load of four samples at once");
        b.replace_uses(load, value);
        b.take_name(value, load);
    }
    loads.iter().for_each(|&(load, _)| ir.erase(load));
    Ok(())
}
