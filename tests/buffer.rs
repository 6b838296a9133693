//! Views and buffers as a user meets them.

use std::{ptr, thread};

use halide_sys::{Buffer, Dim, Element, ElementType, Error, Status, View, ViewMut, runtime};

type Outcome = Result<(), Error>;

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: Result<T, Error>, status: Status, words: &str) {
    // The optimiser may drop an allocation that nothing looks at.
    let error = std::hint::black_box(result).unwrap_err();
    assert_eq!(error.status(), Some(status), "{error}");
    assert!(error.message().contains(words), "{error}");
}

#[test]
fn element_types_describe_their_rust_types() {
    fn check<T: Element>(code: impl Into<i64>, bits: u8) {
        assert_eq!(
            Some(&*T::TYPE.to_string()),
            std::any::type_name::<T>().rsplit(':').next()
        );
        assert_eq!(
            (i64::from(T::TYPE.code()), T::TYPE.bits()),
            (code.into(), bits)
        );
        assert_eq!(T::TYPE.size(), size_of::<T>());
        assert_eq!(Buffer::<T, 0>::new([]).unwrap()[[]], T::default());
    }
    check::<bool>(runtime::halide_type_uint, 1);
    check::<u8>(runtime::halide_type_uint, 8);
    check::<u16>(runtime::halide_type_uint, 16);
    check::<u32>(runtime::halide_type_uint, 32);
    check::<u64>(runtime::halide_type_uint, 64);
    check::<i8>(runtime::halide_type_int, 8);
    check::<i16>(runtime::halide_type_int, 16);
    check::<i32>(runtime::halide_type_int, 32);
    check::<i64>(runtime::halide_type_int, 64);
    check::<f32>(runtime::halide_type_float, 32);
    check::<f64>(runtime::halide_type_float, 64);
    #[cfg(feature = "half")]
    check::<halide_sys::half::f16>(runtime::halide_type_float, 16);
    #[cfg(feature = "half")]
    check::<halide_sys::half::bf16>(runtime::halide_type_bfloat, 16);
    assert_eq!(
        i64::from(ElementType::Handle.code()),
        i64::from(runtime::halide_type_handle)
    );
}

#[test]
fn image_layouts_put_each_pixel_where_it_belongs() -> Outcome {
    let mut data: Vec<u8> = (0..60).collect();
    assert_eq!(View::planar(&data, [4, 2, 3])?[[1, 1, 2]], 21);
    assert_eq!(View::interleaved(&data, [4, 2, 3])?[[1, 1, 2]], 17);
    assert_eq!(ViewMut::planar(&mut data, [4, 2, 3])?[[1, 1, 2]], 21);
    assert_eq!(ViewMut::interleaved(&mut data, [4, 2, 3])?[[1, 1, 2]], 17);
    assert_eq!(
        Buffer::<u8, 3>::planar([4, 2, 3])?.dims(),
        &Dim::dense([4, 2, 3])?
    );
    assert_eq!(
        View::with_dims(&data, Dim::padded([4, 2, 3], 10)?)?[[1, 1, 2]],
        51
    );
    // A frame's last row often has no padding.
    let frame = View::with_dims(&data[..28], Dim::interleaved_padded([4, 2, 3], 16)?)?;
    assert_eq!(frame[[3, 1, 2]], 27);
    Ok(())
}

#[test]
fn empty_and_gigapixel_layouts_are_valid() -> Outcome {
    for extents in [[0, 0, 0], [0, 5, 3], [5, 0, 3], [1 << 30, 1 << 30, 0]] {
        let mut buffer = Buffer::<u64, 3>::new(extents)?;
        buffer.fill(1);
        buffer.copy_from(&View::interleaved(&[], extents)?)?;
        assert!(buffer.is_empty() && buffer.iter().next().is_none());
        assert_eq!(buffer.as_ptr().addr() % 128, 0);
        assert_eq!(buffer.to_buffer()?.into_vec(), []);
    }
    assert_eq!(Dim::dense([65536, 65536, 1])?[1].stride, 65536);
    Ok(())
}

#[test]
fn bad_layouts_say_what_is_wrong() {
    let mut data = [0u16; 12];
    let too_large = Status::BufferExtentsTooLarge;
    assert_refused(
        View::new(&data, [4, 4]),
        Status::AccessOutOfBounds,
        "16 elements, but its data has only 12",
    );
    assert_refused(
        View::new(&data, [0, 1 << 31]),
        too_large,
        "dimension 1 would have the extent 2147483648",
    );
    assert_refused(
        Dim::dense([65536, 65536, 2]),
        too_large,
        "dimension 2 would have the stride 4294967296",
    );
    assert_refused(
        View::with_dims(&data, [Dim::new(0, -1, 1)]),
        Status::BufferExtentsNegative,
        "-1",
    );
    assert_refused(
        View::with_dims(&data, [Dim::new(i32::MAX, 1, 1)]),
        too_large,
        "nearer to 0",
    );
    assert_refused(
        Dim::interleaved_padded([4, 2, 3], 4),
        Status::ConstraintViolated,
        "a row has 12",
    );
    assert_refused(
        Dim::padded([4, 2], 3),
        Status::ConstraintViolated,
        "row_stride is 3",
    );
    let overlapping = [Dim::new(0, 4, 1), Dim::new(0, 2, 3)];
    assert_refused(
        ViewMut::with_dims(&mut data, overlapping),
        Status::ConstraintViolated,
        "dimension 1 has the stride 3",
    );
}

#[test]
fn bad_ranges_are_errors_that_leave_a_buffer_as_it_was() -> Outcome {
    let mut buffer = Buffer::from_vec((0..12u8).collect(), [4, 3])?;
    let before = buffer.clone();
    let (outside, dimension) = (Status::AccessOutOfBounds, Status::BadDimensions);
    assert_refused(
        buffer.crop(0, 2..5),
        outside,
        "2..5 is not a range within dimension 0, which covers 0..4",
    );
    assert_refused(buffer.crop_to([1..2, -1..2]), outside, "dimension 1");
    assert_refused(buffer.crop(2, 0..1), dimension, "no dimension 2");
    assert_refused(buffer.flip(2), dimension, "no dimension 2");
    assert_refused(buffer.permute([1, 1]), dimension, "[1, 1]");
    assert_refused(
        buffer.set_mins([1, i32::MAX]),
        Status::BufferExtentsTooLarge,
        "dimension 1",
    );
    assert_refused(buffer.view().sliced(1, i32::MAX), outside, "dimension 1");
    assert_refused(buffer.view().embedded(3, 0), dimension, "no dimension 3");
    assert_refused(
        buffer.view().embedded(0, i32::MAX),
        Status::BufferExtentsTooLarge,
        "dimension 0",
    );
    assert_refused(buffer.view().split_at(0, 5), outside, "covers 0..4");
    assert_refused(
        buffer.view().tiles([2, 0]).map(|_| ()),
        Status::ConstraintViolated,
        "dimension 1 is 0",
    );
    assert_eq!(buffer, before);
    Ok(())
}

#[test]
fn views_chain_with_no_copy() -> Outcome {
    let data: Vec<u8> = (0..12).collect();
    let view = View::new(&data, [4, 3])?
        .with_mins([10, 20])?
        .cropped_to([11..14, 21..23])?;
    let view = view
        .flipped(0)?
        .permuted([1, 0])?
        .translated([-21, -11])?
        .cropped(1, 0..2)?;
    assert!(view.iter().eq(&[7, 11, 6, 10]));
    assert!(ptr::eq(&view[[0, 0]], &data[7]));
    assert_eq!(
        View::new(&data, [4, 3])?.embedded(2, 0)?.dims(),
        &Dim::dense([4, 3, 1])?
    );
    Ok(())
}

#[test]
#[should_panic(expected = "the coordinates [0, 0] are outside [5..7, 0..2]")]
fn indexing_outside_panics() {
    let mut buffer = Buffer::<u8, 2>::new([2, 2]).unwrap();
    buffer.set_mins([5, 0]).unwrap();
    buffer[[0, 0]] = 1;
}

#[test]
fn raw_parts_are_checked() -> Outcome {
    let mut data = [1u32, 2, 3];
    let (pointer, backwards) = (data.as_mut_ptr(), [Dim::new(4, 3, -1)]);
    // SAFETY: each call is refused, is empty, or covers `data`, which nothing else uses.
    unsafe {
        ViewMut::from_raw_parts(pointer.add(2), backwards)?[[6]] = 9;
        assert!(
            View::from_raw_parts(pointer.add(2), backwards)?
                .iter()
                .eq(&[3, 2, 9])
        );
        assert_refused(
            ViewMut::from_raw_parts(pointer, [Dim::new(0, 2, 0)]),
            Status::ConstraintViolated,
            "overlap",
        );
        assert_refused(
            View::from_raw_parts(ptr::null::<u32>(), backwards),
            Status::HostIsNull,
            "null",
        );
        assert_refused(
            View::from_raw_parts(pointer.byte_add(1), backwards),
            Status::UnalignedHostPtr,
            "of 4",
        );
        let empty = View::from_raw_parts(ptr::null::<u32>(), [Dim::default()])?;
        assert!(!empty.as_ptr().is_null() && empty.as_ptr().is_aligned());
    }
    Ok(())
}

#[test]
fn a_buffer_is_zeroed_and_aligned_at_its_lowest_address() -> Outcome {
    for width in 1..40 {
        let dims = [Dim::new(-3, width, 1), Dim::new(7, 3, -50)];
        let mut buffer = Buffer::<u16, 2>::with_dims(dims)?;
        assert_eq!(buffer.dims(), &dims);
        assert_eq!(ptr::from_ref(&buffer[[-3, 9]]).addr() % 128, 0);
        assert_eq!(buffer.as_slice(), vec![0; 100 + width as usize]);
        buffer.as_mut_slice().fill(0xffff);
    }
    Ok(())
}

#[test]
#[cfg(target_pointer_width = "64")]
fn a_failed_allocation_is_an_error() {
    assert_refused(
        Buffer::<u8, 2>::new([1 << 30, 1 << 30]),
        Status::OutOfMemory,
        "1152921504606846976 bytes",
    );
    assert_refused(
        Buffer::<u64, 2>::new([1 << 30, 1 << 30]),
        Status::BufferAllocationTooLarge,
        "address space",
    );
}

#[test]
fn a_vec_moves_in_and_out_with_no_copy() -> Outcome {
    let vec: Vec<u8> = (0..12).collect();
    let address = vec.as_ptr();
    let refused = Buffer::from_vec(vec, [4, 4]).unwrap_err();
    assert_eq!(refused.error().status(), Some(Status::AccessOutOfBounds));
    let refused = Buffer::from_vec(refused.into_inner(), [usize::MAX]).unwrap_err();
    let refused =
        Buffer::from_vec_with_dims(refused.into_inner(), [Dim::new(0, 2, 0)]).unwrap_err();

    let mut buffer = Buffer::from_vec_with_dims(refused.into_inner(), Dim::padded([3, 3], 4)?)?;
    buffer.flip(1)?;
    buffer[[0, 0]] = 99;
    let vec = buffer.into_vec();
    assert_eq!(
        (vec.as_ptr(), &vec[..]),
        (address, &[0, 1, 2, 3, 4, 5, 6, 7, 99, 9, 10, 11][..])
    );
    Ok(())
}

#[test]
fn allocated_and_cropped_buffers_become_vecs_of_their_own_elements() -> Outcome {
    let mut allocated = Buffer::<u64, 2>::new([2, 3])?;
    allocated
        .iter_mut()
        .zip(0..)
        .for_each(|(element, i)| *element = i);
    let mut adopted = Buffer::from_vec(allocated.into_vec(), [2, 3])?;
    assert_eq!(adopted.as_slice(), [0, 1, 2, 3, 4, 5]);
    adopted.crop(1, 1..2)?;
    assert_eq!(adopted.into_vec(), [2, 3]);
    Ok(())
}

#[test]
fn to_buffer_drops_gaps_and_keeps_the_nesting() -> Outcome {
    let data: Vec<u8> = (0..60).collect();
    let strides = |view: View<u8, 3>| {
        let buffer = view.to_buffer().unwrap();
        assert_eq!(buffer, view);
        buffer.dims().map(|dim| dim.stride)
    };
    assert_eq!(
        strides(
            View::interleaved(&data, [5, 4, 3])?
                .cropped(0, 1..3)?
                .flipped(1)?
        ),
        [3, 6, 1]
    );
    assert_eq!(strides(View::interleaved(&data, [5, 4, 1])?), [1, 5, 1]);
    let repeated_row = [Dim::new(0, 5, 1), Dim::new(0, 4, 0), Dim::new(0, 3, 5)];
    assert_eq!(strides(View::with_dims(&data, repeated_row)?), [1, 15, 5]);
    Ok(())
}

#[test]
fn equality_is_of_coordinates_and_elements() -> Outcome {
    let view = View::new(&[1, 2, 3, 4], [2, 2])?;
    assert_eq!(view, View::new(&[1, 3, 2, 4], [2, 2])?.permuted([1, 0])?);
    assert_ne!(view, view.permuted([1, 0])?);
    assert_ne!(view, view.translated([1, 0])?);
    let original = view.to_buffer()?;
    let mut clone = original.clone();
    assert_eq!(clone, original);
    clone.view_mut().as_mut_slice().unwrap()[3] = 0;
    assert!(clone != original && original == view);
    Ok(())
}

#[test]
fn debug_prints_the_shape_alone() -> Outcome {
    let mut buffer = Buffer::<f32, 2>::new([1000, 500])?;
    let shape = "<f32, 2> { region: [0..1000, 0..500], strides: [1, 1000] }";
    assert_eq!(format!("{buffer:?}"), format!("Buffer{shape}"));
    assert_eq!(format!("{:?}", buffer.view()), format!("View{shape}"));
    assert_eq!(
        format!("{:?}", buffer.view_mut()),
        format!("ViewMut{shape}")
    );
    Ok(())
}

#[test]
fn threads_share_a_view_and_write_tiles_whose_rows_interleave() -> Outcome {
    let mut source = Buffer::<i32, 3>::planar([50, 30, 3])?;
    source.fill_with(|[x, y, c]| x + 100 * y + 10_000 * c);
    assert_eq!(source[[49, 29, 2]], 22_949);
    let mut target = Buffer::interleaved([50, 30, 3])?;
    let (view, tiles) = (source.view(), target.view_mut().tiles([32, 16, 2])?);
    thread::scope(|scope| {
        for mut tile in tiles {
            scope.spawn(move || tile.copy_from(&view.cropped_to(tile.region())?));
        }
    });
    assert!(thread::spawn(move || target == source).join().unwrap());
    Ok(())
}

/// Compiles only if lifetimes shorten, and the types cross threads, as slices do.
fn _like_slices<'short, 'long: 'short>(
    all: (View<'long, u8, 2>, ViewMut<'long, u8, 2>, Buffer<u8, 2>),
) -> impl Send + Sync + use<'short> {
    let shortened: (View<'short, u8, 2>, ViewMut<'short, u8, 2>, _) = all;
    shortened
}

#[test]
fn views_and_references_are_iterable_in_the_order_of_coordinates() -> Outcome {
    let mut buffer = Buffer::from_vec(vec![1u8, 2, 3, 4, 5, 6], [3, 2])?;
    for value in &mut buffer {
        *value *= 10;
    }
    for value in buffer.view_mut().cropped(0, 2..3)? {
        *value += 1;
    }
    assert!((&buffer).into_iter().eq(&[10, 20, 31, 40, 50, 61]));

    // The elements outlive the view, and `fold` carries on where `next` stopped.
    let mut transposed = buffer.view().permuted([1, 0])?.into_iter();
    assert_eq!((transposed.next(), transposed.len()), (Some(&10), 5));
    let mut rest = Vec::new();
    transposed.for_each(|&value| rest.push(value));
    assert_eq!(rest, [40, 20, 50, 31, 61]);

    let elements = buffer.iter_mut();
    thread::scope(|scope| {
        scope.spawn(move || elements.for_each(|value| *value = 0));
    });
    assert_eq!(buffer.as_slice(), [0; 6]);
    Ok(())
}
