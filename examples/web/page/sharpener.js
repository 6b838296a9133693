// The functions that src/lib.rs exports.

export async function loadSharpener(url) {
  const { instance } = await WebAssembly.instantiateStreaming(fetch(url));
  const { memory, new_picture, sharpened, last_error } = instance.exports;
  // An address above 2 GiB arrives as a negative number.
  const bytesAt = (address, size) => new Uint8ClampedArray(memory.buffer, address >>> 0, size);
  let width, height;

  return {
    setPicture(picture) {
      ({ width, height } = picture);
      bytesAt(new_picture(width, height), picture.data.length).set(picture.data);
    },

    // The result lies in the module's memory, and is good until the next call.
    sharpen(amount) {
      const address = sharpened(amount);
      if (address === 0) {
        const text = bytesAt(last_error());
        throw new Error(new TextDecoder().decode(text.subarray(0, text.indexOf(0))));
      }
      return new ImageData(bytesAt(address, 4 * width * height), width, height);
    },
  };
}
