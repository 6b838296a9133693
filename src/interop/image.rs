//! The `image` crate's buffers, as interleaved `[x, y, channel]`.

use std::any::type_name;
use std::ops::{Deref, DerefMut};

use image::{ImageBuffer, Pixel};

use crate::buffer::{Buffer, Dim, Refused, View, ViewMut};
use crate::element::Element;
use crate::error::Error;
use crate::runtime::Status;

#[cfg_attr(docsrs, doc(cfg(feature = "image")))]
impl<'a, T: Element> View<'a, T, 3> {
    /// Views an image as interleaved `[x, y, channel]`. A grey image has one channel, which
    /// [`sliced(2, 0)`](Self::sliced) drops.
    ///
    /// ```
    /// use halide_sys::View;
    /// use image::{Rgb, RgbImage};
    ///
    /// let photo = RgbImage::from_pixel(640, 480, Rgb([10, 20, 30]));
    /// let view = View::from_image(&photo)?;
    /// assert_eq!(view[[639, 479, 2]], 30);
    /// assert_eq!(view.as_image::<Rgb<u8>>()?.as_ptr(), photo.as_ptr());
    /// # Ok::<(), halide_sys::Error>(())
    /// ```
    pub fn from_image<P: Pixel<Subpixel = T>>(
        image: &'a ImageBuffer<P, impl Deref<Target = [T]>>,
    ) -> Result<Self, Error> {
        Self::interleaved(image, extents(image))
    }

    /// Borrows the elements as an image, which can be saved. They must be interleaved, with no
    /// gaps and `P`'s number of channels. The element at the mins becomes pixel (0, 0).
    pub fn as_image<P: Pixel<Subpixel = T>>(&self) -> Result<ImageBuffer<P, &'a [T]>, Error> {
        let size = image_size::<P>(self.dims())?;
        Ok(image_over(size, self.as_slice().expect(DENSE)))
    }
}

#[cfg_attr(docsrs, doc(cfg(feature = "image")))]
impl<'a, T: Element> ViewMut<'a, T, 3> {
    /// Like [`View::from_image`], for writing.
    pub fn from_image<P: Pixel<Subpixel = T>>(
        image: &'a mut ImageBuffer<P, impl DerefMut<Target = [T]>>,
    ) -> Result<Self, Error> {
        let extents = extents(image);
        Self::interleaved(image, extents)
    }

    /// Like [`View::as_image`], for writing.
    pub fn into_image<P: Pixel<Subpixel = T>>(self) -> Result<ImageBuffer<P, &'a mut [T]>, Error> {
        let size = image_size::<P>(self.dims())?;
        Ok(image_over(size, self.into_slice().expect(DENSE)))
    }
}

#[cfg_attr(docsrs, doc(cfg(feature = "image")))]
impl<T: Element> Buffer<T, 3> {
    /// Takes over an image's memory as interleaved `[x, y, channel]`. An error hands it back.
    pub fn from_image<P: Pixel<Subpixel = T>>(
        image: ImageBuffer<P, Vec<T>>,
    ) -> Result<Self, Refused<ImageBuffer<P, Vec<T>>>> {
        let dims = match View::from_image(&image) {
            Ok(view) => *view.dims(),
            Err(error) => return Err(Refused::new(error, image)),
        };
        let buffer = Self::from_vec_with_dims(image.into_raw(), dims);
        Ok(buffer.expect("the same layout was accepted for a view"))
    }

    /// Hands the memory to an image, as [`into_vec`](Self::into_vec) does. The layout must be one
    /// that [`View::as_image`] takes. An error hands the buffer back.
    pub fn into_image<P: Pixel<Subpixel = T>>(
        self,
    ) -> Result<ImageBuffer<P, Vec<T>>, Refused<Self>> {
        match image_size::<P>(self.dims()) {
            Ok(size) => Ok(image_over(size, self.into_vec())),
            Err(error) => Err(Refused::new(error, self)),
        }
    }
}

const DENSE: &str = "image_size accepts only dense layouts";

fn extents<P: Pixel>(image: &ImageBuffer<P, impl Deref<Target = [P::Subpixel]>>) -> [usize; 3] {
    [
        image.width() as usize,
        image.height() as usize,
        P::CHANNEL_COUNT.into(),
    ]
}

fn image_over<P: Pixel, C: Deref<Target = [P::Subpixel]>>(
    [width, height]: [u32; 2],
    data: C,
) -> ImageBuffer<P, C> {
    ImageBuffer::from_raw(width, height, data).expect(DENSE)
}

/// The width and height, if the layout is that of an image of `P`.
fn image_size<P: Pixel>(dims: &[Dim; 3]) -> Result<[u32; 2], Error> {
    let extents @ [width, height, channels] = dims.map(|dim| dim.extent as usize);
    if channels != P::CHANNEL_COUNT.into() {
        let (pixel, wanted) = (type_name::<P>(), P::CHANNEL_COUNT);
        let message = format!("{pixel} has {wanted} channel(s), but dimension 2 has {channels}");
        return Err(Error::new(Status::ConstraintViolated, message));
    }
    let wanted = Dim::interleaved(extents)?.map(|dim| dim.stride);
    let strides = dims.map(|dim| dim.stride);
    let is_empty = extents.contains(&0);
    let has_other_stride = (0..3).any(|d| extents[d] > 1 && strides[d] != wanted[d]);
    if has_other_stride && !is_empty {
        let message = format!(
            "an image needs the strides {wanted:?}, not {strides:?}; \
             copy the elements into a Buffer::interleaved first"
        );
        return Err(Error::new(Status::ConstraintViolated, message));
    }
    Ok([width as u32, height as u32])
}
