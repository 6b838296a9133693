//! Conversions to and from `image` and `ndarray`.

#[cfg(feature = "ndarray")]
mod layout_model;

#[cfg(feature = "image")]
mod images {
    use halide_sys::{Buffer, Error, Status, View, ViewMut};
    use image::{ImageBuffer, Luma, Rgb, RgbImage, Rgba};

    fn photo() -> RgbImage {
        RgbImage::from_fn(5, 4, |x, y| Rgb([x as u8, y as u8, 9]))
    }

    #[test]
    fn an_image_is_borrowed_both_ways() -> Result<(), Error> {
        let mut photo = photo();
        let view = View::from_image(&photo)?;
        assert_eq!((view.extents(), view.as_ptr()), ([5, 4, 3], photo.as_ptr()));
        assert_eq!([0, 1, 2].map(|c| view[[3, 2, c]]), [3, 2, 9]);
        let strip = view.cropped(1, 2..4)?.as_image::<Rgb<u8>>()?;
        assert_eq!(strip.dimensions(), (5, 2));
        assert!(std::ptr::eq(&strip[(1, 0)], &photo[(1, 2)]));

        ViewMut::from_image(&mut photo)?.sliced(2, 2)?.fill(7);
        ViewMut::from_image(&mut photo)?
            .into_image()?
            .put_pixel(0, 0, Rgb([1, 1, 1]));
        assert_eq!(
            (photo[(0, 0)], photo[(4, 3)]),
            (Rgb([1, 1, 1]), Rgb([4, 3, 7]))
        );
        Ok(())
    }

    #[test]
    fn an_image_moves_both_ways_with_no_copy() -> Result<(), Error> {
        let original = photo();
        let address = original.as_ptr();
        let buffer = Buffer::from_image(original)?;
        assert_eq!(buffer.as_ptr(), address);
        let refused = buffer.into_image::<Rgba<u8>>().unwrap_err();
        assert!(
            refused
                .to_string()
                .contains("4 channel(s), but dimension 2 has 3")
        );
        let back: RgbImage = refused.into_inner().into_image()?;
        assert_eq!((back.as_ptr(), &back), (address, &photo()));
        Ok(())
    }

    #[test]
    fn only_interleaved_pixels_are_an_image() -> Result<(), Error> {
        let photo = photo();
        let view = View::from_image(&photo)?;
        for wrong in [
            view.flipped(1)?,
            view.cropped(0, 0..4)?,
            view.permuted([1, 0, 2])?,
            View::planar(&photo, [5, 4, 3])?,
        ] {
            let error = wrong.as_image::<Rgb<u8>>().unwrap_err();
            assert!(error.message().contains("Buffer::interleaved"), "{error}");
            let mut copy = Buffer::interleaved(wrong.extents())?;
            copy.copy_from(&wrong)?;
            assert_eq!(copy.into_image::<Rgb<u8>>()?[(2, 1)][1], wrong[[2, 1, 1]]);
        }
        Ok(())
    }

    #[test]
    fn grey_deep_and_empty_images_convert() -> Result<(), Error> {
        let grey = ImageBuffer::from_fn(3, 2, |x, y| Luma([(1000 * x + y) as u16]));
        let plane = View::from_image(&grey)?.sliced(2, 0)?;
        assert_eq!(plane[[2, 1]], 2001);
        assert_eq!(*plane.embedded(2, 0)?.as_image::<Luma<u16>>()?, *grey);

        let empty = Buffer::from_image(ImageBuffer::<Rgba<f32>, _>::new(7, 0))?;
        assert_eq!(empty.into_image::<Rgba<f32>>()?.dimensions(), (7, 0));
        let too_tall =
            Buffer::from_image(ImageBuffer::<Luma<u8>, _>::new(0, u32::MAX)).unwrap_err();
        assert_eq!(
            too_tall.error().status(),
            Some(Status::BufferExtentsTooLarge)
        );
        assert_eq!(too_tall.into_inner().height(), u32::MAX);
        Ok(())
    }
}

#[cfg(feature = "ndarray")]
mod arrays {
    use std::ptr;

    use halide_sys::{Buffer, Error, Status, View, ViewMut};
    use ndarray::{Array2, Array3, ArrayView2, Ix0, Ix1, Ix2, Ix3, IxDyn, ShapeBuilder, arr0, s};

    use crate::layout_model::{Random, elements};

    /// C and Fortran order, each whole, stepped, flipped, offset, thin and empty.
    fn arrays() -> impl Iterator<Item = Array2<i32>> {
        let cuts = [
            s![.., ..],
            s![..;2, ..;3],
            s![..;-1, ..],
            s![1..;-2, 2..;-1],
            s![2..3, 1..],
            s![..0, ..;-1],
        ];
        cuts.into_iter().flat_map(|cut| {
            [false, true].map(|fortran| {
                let shape = (5, 7).set_f(fortran);
                Array2::from_shape_fn(shape, |(y, x)| (10 * y + x) as i32).slice_move(cut)
            })
        })
    }

    #[track_caller]
    fn assert_same_elements(array: ArrayView2<i32>, view: View<i32, 2>) {
        assert_eq!(view.extents(), [array.ncols(), array.nrows()]);
        for ((y, x), element) in array.indexed_iter() {
            assert!(ptr::eq(element, &view[[x as i32, y as i32]]), "{view:?}");
        }
    }

    #[test]
    fn axes_are_reversed_in_every_memory_order() -> Result<(), Error> {
        for mut array in arrays() {
            let view = View::from_ndarray(array.view())?;
            assert_same_elements(array.view(), view);
            assert_same_elements(view.into_ndarray()?, view);

            let expected = &array + 1;
            let view = ViewMut::<i32, 2>::from_ndarray(array.view_mut())?;
            view.into_ndarray::<IxDyn>()?
                .map_inplace(|element| *element += 1);
            assert_eq!(array, expected);
        }
        Ok(())
    }

    #[test]
    fn an_array_moves_in_with_no_copy_and_out_again() -> Result<(), Error> {
        for array in arrays() {
            let (expected, address) = (array.clone(), array.as_ptr());
            let buffer = Buffer::<i32, 2>::from_ndarray(array)?;
            assert_eq!(buffer, View::from_ndarray(expected.view())?);
            assert!(buffer.is_empty() || buffer.as_ptr() == address);
            let whole = buffer.len() == 35;
            let back = buffer.into_ndarray::<Ix2>()?;
            assert_eq!(back, expected);
            assert!(!whole || back.as_ptr() == address);
        }
        Ok(())
    }

    #[test]
    fn any_buffer_becomes_an_array() -> Result<(), Error> {
        let random = &mut Random(8);
        for _ in 0..500 {
            let extents = [(); 3].map(|()| random.within(0..=3));
            let dims = random.ordinary(extents);
            let mut buffer = Buffer::<u32, 3>::with_dims(dims)?;
            buffer
                .as_mut_slice()
                .iter_mut()
                .zip(0..)
                .for_each(|(element, i)| *element = i);
            let expected: Vec<_> = elements(&dims)
                .iter()
                .map(|element| element.1 as u32)
                .collect();
            assert!(
                buffer
                    .view_mut()
                    .into_ndarray::<Ix3>()?
                    .iter()
                    .eq(&expected),
                "{dims:?}"
            );
            assert!(
                buffer.into_ndarray::<Ix3>()?.iter().eq(&expected),
                "{dims:?}"
            );
        }
        Ok(())
    }

    #[test]
    fn broadcasts_and_scalars_convert() -> Result<(), Error> {
        let scalar = arr0(5);
        assert_eq!(
            View::<i32, 0>::from_ndarray(scalar.view())?.into_ndarray::<Ix0>()?,
            scalar
        );
        let repeated = scalar.broadcast((2, 3)).unwrap();
        let view = View::from_ndarray(repeated)?;
        assert_same_elements(repeated, view);
        assert_same_elements(view.into_ndarray()?, view);
        Ok(())
    }

    #[test]
    fn a_wrong_rank_or_size_is_refused_and_the_value_comes_back() -> Result<(), Error> {
        let refused = Buffer::<u8, 2>::from_ndarray(Array3::from_elem((2, 2, 2), 1)).unwrap_err();
        assert_eq!(refused.error().status(), Some(Status::BadDimensions));
        let refused = Buffer::<u8, 3>::from_ndarray(refused.into_inner())?
            .into_ndarray::<Ix1>()
            .unwrap_err();
        assert!(
            refused.to_string().contains("1 axes and the buffer 3"),
            "{refused}"
        );
        assert_eq!(refused.into_inner().as_slice(), [1; 8]);

        let endless = View::<u8, 4>::new(&[], [1 << 30, 1 << 30, 1 << 30, 0])?;
        let error = endless.into_ndarray::<IxDyn>().unwrap_err();
        assert_eq!(error.status(), Some(Status::BufferExtentsTooLarge));
        Ok(())
    }
}
