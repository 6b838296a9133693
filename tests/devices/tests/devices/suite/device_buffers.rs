//! Buffers that stay on the device.

use std::thread;

use devices::table::{Counts, count};
use devices::{alone, assert_fails, assert_same, cpu, output_of, picture};
use halide_sys::{Buffer, DeviceBuffer, Dim, Status, View, ViewMut};

use super::{DEVICE, gpu};

const SIZE: [usize; 2] = [45, 19];

#[test]
#[ignore = "needs this back end's driver"]
fn a_chain_of_three_makes_one_upload_and_one_download_a_frame() {
    alone(&[], || {
        let [mut a, mut b] = [(); 2].map(|()| DeviceBuffer::<u8, 2>::new(DEVICE, SIZE).unwrap());
        let mut mask = DeviceBuffer::<bool, 2>::new(DEVICE, SIZE).unwrap();
        let mut output = Buffer::new(SIZE).unwrap();
        let counts = count(DEVICE, || {
            for frame in 0..100 {
                let input = picture::<u8>(SIZE, frame);
                a.upload(&input).unwrap();
                gpu::point_uint8(&a, 1, &mut b).unwrap();
                gpu::point_uint8(&b, 2, &mut a).unwrap();
                gpu::threshold(&a, &mut mask).unwrap();
                mask.download(&mut output).unwrap();

                let first = output_of(SIZE, |out| cpu::point_uint8(&input, 1, out));
                let second = output_of(SIZE, |out| cpu::point_uint8(&first, 2, out));
                assert_same(
                    &output,
                    &output_of(SIZE, |out| cpu::threshold(&second, out)),
                );
            }
        });
        let expected = Counts {
            uploads: 100,
            downloads: 100,
            ..Counts::default()
        };
        assert_eq!(counts, expected);
    });
}

#[test]
#[ignore = "needs this back end's driver"]
fn a_new_buffer_is_zeroed_though_its_memory_was_used() {
    for _ in 0..10 {
        drop(DeviceBuffer::from_host(DEVICE, &picture::<u8>(SIZE, 1)).unwrap());
        let fresh = DeviceBuffer::<u8, 2>::new(DEVICE, SIZE).unwrap();
        assert!(fresh.to_buffer().unwrap().iter().all(|&pixel| pixel == 0));
    }
}

#[test]
#[ignore = "needs this back end's driver"]
fn transfers_convert_layouts_and_keep_gaps() {
    let pixels: Vec<u16> = (0..7 * 5 * 3).collect();
    let input = View::new(&pixels, [7, 5, 3]).unwrap().flipped(0).unwrap();
    let rgbx = [Dim::new(0, 7, 4), Dim::new(0, 5, 32), Dim::new(0, 3, 1)];
    let [mut from, mut to] = [(); 2].map(|()| DeviceBuffer::with_dims(DEVICE, rgbx).unwrap());
    from.upload(&input).unwrap();
    gpu::rgbx(&from, &mut to).unwrap();

    let (mut got, mut expected) = (vec![9; 160], vec![9; 160]);
    to.download(&mut ViewMut::with_dims(&mut got, rgbx).unwrap())
        .unwrap();
    cpu::any_layout(
        &input,
        &mut ViewMut::with_dims(&mut expected, rgbx).unwrap(),
    )
    .unwrap();
    assert_eq!(got, expected);

    let scalar = DeviceBuffer::from_host(DEVICE, &View::new(&[1.5f64], []).unwrap()).unwrap();
    assert_eq!(scalar.to_buffer().unwrap()[[]], 1.5);
}

#[test]
#[ignore = "needs this back end's driver"]
fn bad_layouts_are_refused() {
    let make = |dims| DeviceBuffer::<u8, 2>::with_dims(DEVICE, dims);
    let backwards = make([Dim::new(0, 4, 1), Dim::new(0, 4, -4)]);
    assert_fails(
        backwards,
        Status::ConstraintViolated,
        &["dimension 1", "negative"],
    );
    let overlapping = make([Dim::new(0, 4, 1), Dim::new(0, 4, 2)]);
    assert_fails(overlapping, Status::ConstraintViolated, &["overlap"]);
    let huge = make(Dim::dense([1 << 16, 1 << 16]).unwrap());
    assert_fails(huge, Status::BufferAllocationTooLarge, &["tiles"]);

    let mut buffer = DeviceBuffer::<u8, 2>::new(DEVICE, SIZE).unwrap();
    let mut small = picture::<u8>([3, 3], 0);
    assert!(
        buffer
            .upload(&small)
            .unwrap_err()
            .message()
            .contains("[3, 3]")
    );
    assert!(
        buffer
            .download(&mut small)
            .unwrap_err()
            .message()
            .contains("[3, 3]")
    );
}

#[test]
#[ignore = "needs this back end's driver"]
fn threads_share_an_input() {
    let input = picture::<u8>(SIZE, 0);
    let shared = DeviceBuffer::from_host(DEVICE, &input).unwrap();
    let expected = output_of(SIZE, |out| cpu::stencil_uint8(&input, out));
    thread::scope(|scope| {
        for _ in 0..6 {
            scope.spawn(|| {
                let mut own = DeviceBuffer::new(DEVICE, SIZE).unwrap();
                for _ in 0..20 {
                    gpu::stencil_uint8(&shared, &mut own).unwrap();
                    assert_same(&own.to_buffer().unwrap(), &expected);
                    assert_same(&shared.to_buffer().unwrap(), &input);
                }
            });
        }
    });
}

#[test]
#[ignore = "needs this back end's driver"]
fn it_works_beside_a_cpu_stage_and_is_refused_by_one() {
    let input = picture::<u8>(SIZE, 0);
    let on_device = DeviceBuffer::from_host(DEVICE, &input).unwrap();
    let mut output = DeviceBuffer::new(DEVICE, SIZE).unwrap();
    let expected = output_of(SIZE, |out| cpu::mixed(&input, &input, -1, out));
    gpu::mixed(&on_device, &input, -1, &mut output).unwrap();
    assert_same(&output.to_buffer().unwrap(), &expected);

    let result = gpu::mixed(&input, &on_device, -1, &mut output);
    assert_fails(result, Status::HostIsNull, &["other", "CPU", "Download"]);
    let result = gpu::staged(&input, &on_device, &mut output);
    assert_fails(result, Status::HostIsNull, &["CPU", "DeviceBuffer"]);
    let no_device = Status::DeviceDirtyWithNoDeviceSupport;
    let words = ["`output`", "CPU", "Download"];
    assert_fails(gpu::on_host(&input, &mut output), no_device, &words);
    assert_fails(cpu::point_uint8(&input, 1, &mut output), no_device, &words);
    let result = gpu::mixed(&on_device, &input, 7, &mut output);
    assert_fails(result, Status::RequirementFailed, &["bad row"]);

    assert_same(&output.to_buffer().unwrap(), &expected);
    assert_same(&on_device.to_buffer().unwrap(), &input);
}

#[test]
#[ignore = "needs this back end's driver"]
fn an_output_is_updated_in_place() {
    let mut expected = picture::<u8>(SIZE, 3);
    let mut got = DeviceBuffer::from_host(DEVICE, &expected).unwrap();
    gpu::sparse(&mut got).unwrap();
    DEVICE.sync().unwrap();
    cpu::sparse(&mut expected).unwrap();
    assert_same(&got.to_buffer().unwrap(), &expected);
}
