//! Layouts against a naive model. Each element of the data holds its own index.

mod layout_model;

use std::array;
use std::collections::{BTreeMap, BTreeSet};

use halide_sys::{Buffer, Dim, Status, View, ViewMut};
use layout_model::{Random, elements, span};

fn indices(len: usize) -> Vec<u32> {
    (0..len as u32).collect()
}

fn check_layout<const N: usize>(dims: [Dim; N]) -> bool {
    let model = elements(&dims);
    let mut data = indices(span(&model));
    let expected: Vec<u32> = model.iter().map(|element| element.1 as u32).collect();
    let distinct = expected.iter().collect::<BTreeSet<_>>().len() == expected.len();

    if let Some((_, short)) = data.split_last() {
        let error = View::with_dims(short, dims).unwrap_err();
        assert_eq!(error.status(), Some(Status::AccessOutOfBounds), "{dims:?}");
    }
    let view = View::with_dims(&data, dims).unwrap();
    assert_eq!((view.len(), view.iter().len()), (model.len(), model.len()));
    assert!(view.iter().eq(&expected), "{dims:?}");
    // `for_each` takes another path than `next`, here from the middle of a row.
    let (mut rest, mut folded) = (view.iter(), Vec::new());
    folded.extend(rest.next());
    rest.for_each(|element| folded.push(element));
    assert!(folded.into_iter().eq(&expected), "{dims:?}");

    for &(coordinates, index) in &model {
        assert_eq!(view[coordinates], index as u32, "{dims:?}");
    }
    for (d, dim) in dims.iter().enumerate() {
        for outside in [dim.min.wrapping_sub(1), dim.min + dim.extent, i32::MAX] {
            let mut coordinates = dims.map(|dim| dim.min);
            coordinates[d] = outside;
            assert_eq!(view.get(coordinates), None, "{dims:?} at {coordinates:?}");
        }
    }
    let forwards = dims.iter().all(|dim| dim.stride > 0 || dim.extent == 1);
    let dense = model.is_empty() || (distinct && forwards && model.len() == data.len());
    assert_eq!(view.as_slice(), dense.then_some(&data[..]), "{dims:?}");

    let mutable = ViewMut::with_dims(&mut data, dims).is_ok();
    assert!(distinct || !mutable, "{dims:?} overlaps itself");
    assert_eq!(Buffer::<u32, N>::with_dims(dims).is_ok(), mutable);
    mutable
}

#[test]
fn arbitrary_layouts_match_the_model_and_none_that_overlaps_is_mutable() {
    fn check<const N: usize>(random: &mut Random) -> bool {
        let mut dim = |_| {
            Dim::new(
                random.within(-5..=5),
                random.within(0..=4),
                random.within(-9..=9),
            )
        };
        check_layout::<N>(array::from_fn(&mut dim))
    }
    let random = &mut Random(1);
    assert!(check::<0>(random));
    let rounds = (0..1500).flat_map(|_| {
        [
            check::<1>(random),
            check::<2>(random),
            check::<3>(random),
            check::<4>(random),
        ]
    });
    let refused = rounds.filter(|mutable| !mutable).count();
    assert!(
        (500..5000).contains(&refused),
        "{refused} of 6000 is a poor mix"
    );
}

#[test]
fn every_ordinary_layout_is_mutable() {
    let random = &mut Random(2);
    for _ in 0..2000 {
        let extents: [i32; 4] = array::from_fn(|_| random.pick(&[0, 1, 1, 1, 2, 2, 3, 3, 4]));
        let dims = random.ordinary(extents);
        assert!(check_layout(dims), "{dims:?}");
    }
}

#[test]
fn extreme_layouts_are_accepted_exactly_when_they_fit() {
    let (random, data) = (&mut Random(3), [0u64; 64]);
    let values = [
        i32::MIN,
        i32::MIN + 1,
        -65536,
        -1,
        0,
        0,
        1,
        1,
        2,
        65536,
        1 << 30,
        i32::MAX,
    ];
    for _ in 0..20_000 {
        let dims: [Dim; 3] = array::from_fn(|_| {
            Dim::new(
                random.pick(&values),
                random.pick(&values[3..]),
                random.pick(&values),
            )
        });
        let wide = dims.map(|dim| [dim.min, dim.extent, dim.stride].map(i128::from));
        let valid = wide
            .iter()
            .all(|[min, extent, _]| *extent >= 0 && min + extent <= i32::MAX.into());
        let count: i128 = wide.iter().map(|[_, extent, _]| extent).product();
        let reach: i128 = wide
            .iter()
            .map(|[_, extent, stride]| (extent - 1) * stride.abs())
            .sum();
        let fits = valid && (count == 0 || (reach < 64 && count <= usize::MAX as i128));
        match View::with_dims(&data, dims) {
            Ok(view) => assert!(fits && view.len() as i128 == count, "{dims:?}"),
            Err(error) => assert!(!fits, "{dims:?}: {error}"),
        }
    }
}

type Map = BTreeMap<[i32; 3], u32>;

fn contents(view: View<u32, 3>) -> Map {
    elements(view.dims())
        .into_iter()
        .map(|(at, _)| (at, view[at]))
        .collect()
}

/// Does a random operation to the view and to the map, or to neither if it is out of range.
fn reshape<'a>(random: &mut Random, view: &mut ViewMut<'a, u32, 3>, map: &mut Map) {
    let d = random.within(0..=2) as usize;
    let (whole, before) = (view.region()[d].clone(), *view.dims());
    let mut near = || whole.start.saturating_add(random.within(-1..=5));
    let (start, end) = (near(), near());
    let mut remap = |new: &dyn Fn([i32; 3]) -> Option<[i32; 3]>| {
        *map = map
            .iter()
            .filter_map(|(&at, &value)| Some((new(at)?, value)))
            .collect();
    };
    let with = |mut at: [i32; 3], value: i64| {
        at[d] = value as i32;
        Some(at)
    };
    let (result, valid) = match random.within(0..=3) {
        0 => {
            let valid = whole.start <= start && start <= end && end <= whole.end;
            remap(&|at| (!valid || (start..end).contains(&at[d])).then_some(at));
            (view.crop(d, start..end), valid)
        }
        1 => {
            let mut by = [0; 3];
            by[d] = random.within(-3..=3);
            let valid = whole
                .start
                .checked_add(by[d])
                .and(whole.end.checked_add(by[d]))
                .is_some();
            remap(&|at| with(at, (at[d] + if valid { by[d] } else { 0 }).into()));
            (view.translate(by), valid)
        }
        2 => {
            let order = random.order();
            remap(&|at| Some(order.map(|d| at[d])));
            (view.permute(order), true)
        }
        _ => {
            remap(&|at| {
                with(
                    at,
                    i64::from(whole.start) + i64::from(whole.end) - 1 - i64::from(at[d]),
                )
            });
            (view.flip(d), true)
        }
    };
    assert_eq!(result.is_ok(), valid, "{before:?}: {result:?}");
}

#[test]
fn chains_of_reshaping_match_the_model() {
    let random = &mut Random(4);
    for _ in 0..600 {
        let extents = array::from_fn(|_| random.within(1..=4));
        let dims = random.ordinary(extents);
        let mut data = indices(span(&elements(&dims)));
        let mut view = ViewMut::with_dims(&mut data, dims).unwrap();
        let mut map = contents(view.view());
        for _ in 0..6 {
            reshape(random, &mut view, &mut map);
            assert_eq!(contents(view.view()), map, "from {dims:?}");
            assert!(
                Buffer::<u8, 3>::with_dims(*view.dims()).is_ok(),
                "{view:?} is still disjoint"
            );
        }

        let d = random.within(0..=2) as usize;
        for at in view.region()[d].clone() {
            let layer = view.view().sliced(d, at).unwrap().embedded(d, at).unwrap();
            let expected = map.clone().into_iter().filter(|element| element.0[d] == at);
            assert_eq!(
                contents(layer),
                expected.collect(),
                "{view:?} at {at} of {d}"
            );
        }
    }
}

#[test]
fn tiles_and_halves_cover_each_element_once_at_its_own_coordinates() {
    let random = &mut Random(5);
    for _ in 0..600 {
        let extents = array::from_fn(|_| random.within(0..=6));
        let dims: [Dim; 3] = random.ordinary(extents);
        let model = elements(&dims);
        let mut data = indices(span(&model));
        let size = array::from_fn(|_| random.pick(&[1, 2, 3, 4, usize::MAX]));
        let d = random.within(0..=2) as usize;
        let at = dims[d].min + random.within(0..=extents[d]);

        let (below, rest) = ViewMut::with_dims(&mut data, dims)
            .unwrap()
            .split_at(d, at)
            .unwrap();
        assert_eq!((below.region()[d].end, rest.region()[d].start), (at, at));
        let mut seen = Vec::new();
        for half in [below, rest] {
            let count: usize = (0..3)
                .map(|d| half.extents()[d].div_ceil(size[d]))
                .product();
            let tiles = half.tiles(size).unwrap();
            assert_eq!(tiles.len(), count);
            for tile in tiles {
                assert!((0..3).all(|d| (1..=size[d]).contains(&tile.extents()[d])));
                seen.extend(contents(tile.view()));
            }
        }
        let mut expected: Vec<_> = model
            .iter()
            .map(|&(at, index)| (at, index as u32))
            .collect();
        seen.sort();
        expected.sort();
        assert_eq!(seen, expected, "{dims:?} in tiles of {size:?}");
    }
}
