//! Sorts by a key, and leaves equal keys in the order in which the `std::sort` of Debian's llc leaves them.

use mir::Arrange;

/// Runs of this length or less are not partitioned.
const SHORT: usize = 16;

pub fn sort<T>(items: &mut [(i64, T)]) {
    partition(items);
    items.arrange_by_key(|item| item.0);
}

/// Quicksort's splits, around the median of the second, middle and last keys.
///
/// `std::sort` turns to a heap after 2 log n bad splits in a row, which takes keys that were chosen for it.
fn partition<T>(mut items: &mut [(i64, T)]) {
    while items.len() > SHORT {
        let (second, middle, last) = (1, items.len() / 2, items.len() - 1);
        let less = |a: usize, b: usize| items[a].0 < items[b].0;
        let (lower, higher) = if less(second, middle) { (second, middle) } else { (middle, second) };
        let median = match (less(higher, last), less(lower, last)) {
            (true, _) => higher,
            (false, true) => last,
            (false, false) => lower,
        };
        items.swap(0, median);
        let pivot = items[0].0;
        let (mut left, mut right) = (1, last);
        loop {
            while items[left].0 < pivot {
                left += 1;
            }
            while pivot < items[right].0 {
                right -= 1;
            }
            if left >= right {
                break;
            }
            items.swap(left, right);
            left += 1;
            right -= 1;
        }
        let (front, back) = items.split_at_mut(left);
        partition(back);
        items = front;
    }
}
