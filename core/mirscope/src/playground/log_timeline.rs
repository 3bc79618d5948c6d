//! A pasted log as a timeline of its dumps.

use api::{Fix, LogTimeline, LoggedDump, MAX_INPUT, OpenedDump, Options, Request, make};
use mir::Manager;

use super::choice::{Choice, Hints};
use super::difference::Sameness;
use super::{replay, text_diff};
use crate::paste::Dumps;

/// The dumps of the log that is the request's input, and where it parts from mirscope. Other input has none.
///
/// `progress` hears the name of each pass that mirscope runs to find that out.
pub fn log_timeline(request: &Request, progress: &dyn Fn(&str)) -> LogTimeline {
    let dumps = read(request);
    let describe = |at| {
        let moment = dumps.moment(at);
        let side = if moment.is_before { "before" } else { "after" };
        make!(LoggedDump {
            function: moment.function.to_owned(),
            moment: moment.pass.map_or("a dump with no banner".to_owned(), |pass| format!("{side} {pass}")),
            line: moment.line,
            changed: true,
        })
    };
    let mut timeline = make!(LogTimeline { dumps: (0..dumps.len()).map(describe).collect() });
    for places in dumps.by_function() {
        for pair in places.windows(2) {
            timeline.dumps[pair[1]].changed = !dumps.are_equal(pair[0], pair[1]);
        }
        timeline.replays.push(replay::of(&dumps, &places, request, progress));
    }
    timeline
}

/// The dump at this place of the [`log_timeline`].
pub fn open_dump(request: &Request, dump: u32) -> Option<OpenedDump> {
    let (dumps, at) = (read(request), dump as usize);
    let all = dumps.by_function().into_iter().find(|places| places.contains(&at))?;
    let (so_far, later) = all.split_at(all.partition_point(|&place| place <= at));
    let previous = so_far.iter().rev().nth(1).copied();
    let function = dumps.moment(at).function;
    let new = text_diff::bare(function, dumps.text(at));
    let mut diff = make!(api::Diff { new: new.clone() });
    if let Some(previous) = previous {
        diff = text_diff::of(&text_diff::bare(function, dumps.text(previous)), &new, Sameness::Words);
    }

    // The next pass of interest is the next one that changes something.
    let next = later.iter().position(|&place| !dumps.are_equal(at, place));
    let next = next.and_then(|index| {
        let moment = dumps.moment(later[index]);
        let before = dumps.moment(index.checked_sub(1).map_or(at, |index| later[index]));
        if moment.is_before { before.pass.filter(|_| before.is_before) } else { moment.pass }
    });
    let next = next.filter(|pass| llc::pipeline::find(Manager::Legacy, pass).is_some());
    let as_input = dumps.to_paste(so_far, &all).map(|paste| {
        let hints = Hints::of(&paste);
        let choice = Choice::new(&hints, &request.options);
        let Options { triple, mattr, level, flags, .. } = request.options.clone();
        let cpu = (choice.is_cpu_known && choice.has_mcpu).then(|| choice.cpu.clone());
        let passes = Some(next.into_iter().map(str::to_owned).collect());
        let options = make!(Options { cpu, triple, mattr, level, flags, passes });
        make!(Fix { label: "Open as input".to_owned(), text: Some(paste.text.clone()), options: Some(options) })
    });
    Some(make!(OpenedDump { diff, previous: previous.map(|place| place as u32), as_input }))
}

fn read(request: &Request) -> Dumps<'_> {
    Dumps::read(if request.input.len() > MAX_INPUT { "" } else { &request.input })
}
