// Reads what packing.py wrote.

const ARRAY_TYPES = {
  uint8: Uint8Array, int8: Int8Array, int16: Int16Array, int32: Int32Array, float64: Float64Array,
};

function unpack(buffer) {
  const length = new DataView(buffer).getUint32(0, true);
  const withArrays = (value) => {
    if (value === null || typeof value !== "object") return value;
    if (value.arrayOf) return new ARRAY_TYPES[value.arrayOf](buffer, 8 + length + value.offset, value.length);
    if (typeof value[0] === "number") return value;
    for (const key of Object.keys(value)) value[key] = withArrays(value[key]);
    return value;
  };
  return withArrays(JSON.parse(new TextDecoder().decode(new Uint8Array(buffer, 8, length))));
}

/** Starts a saved page: gives `begin` the data that it holds, and resolves to what that returns. */
async function openSavedPage(begin) {
  try {
    const text = atob(byId("record").textContent);
    const bytes = new Uint8Array(text.length).map((_, index) => text.charCodeAt(index));
    const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
    return begin(unpack(await new Response(stream).arrayBuffer()));
  } catch (error) {
    byId("trouble").hidden = false;
    say("trouble", `This page needs a browser from 2023 or later: ${error}`);
    throw error;
  }
}
