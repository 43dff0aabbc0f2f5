// A worker that loads the model from the Hub, and codes answers as omt-coder does in Python.
// Its first message says what to load, and each later one is a clean text. It replies in order.

const LIBRARY = "https://cdn.jsdelivr.net/npm/@huggingface/transformers@4.3.2/dist/transformers.min.js";
const CACHE = "omt-model-";

/** Files are cached by their address, which stays the same when a new model is published. */
async function cacheFor(version) {
  const current = CACHE + version;
  const stale = (await caches.keys()).filter((name) => name.startsWith(CACHE) && name !== current);
  await Promise.all(stale.map((name) => caches.delete(name)));
  return current;
}

function softmax(logits) {
  const highest = Math.max(...logits);
  const weights = logits.map((logit) => Math.exp(logit - highest));
  const total = weights.reduce((sum, weight) => sum + weight);
  return weights.map((weight) => weight / total);
}

/** Resolves to a function from a text to its codes, the chosen one first. */
async function loadCoder({ settings, quantised }) {
  const { AutoTokenizer, PreTrainedModel, Tensor, env } = await import(LIBRARY);
  env.remoteHost = settings.hub;
  // The runtime's build without WebGPU is half the download.
  const { wasmPaths } = env.backends.onnx.wasm;
  for (const kind in wasmPaths) wasmPaths[kind] = wasmPaths[kind].replace(".asyncify", "");
  // A browser may deny its storage to a page in a frame. The model is then downloaded each time.
  const cache = await cacheFor(settings.version).catch(() => null);
  Object.assign(env, cache ? { cacheKey: cache } : { useBrowserCache: false, useWasmCache: false });
  const [tokenizer, model] = await Promise.all([
    AutoTokenizer.from_pretrained(settings.source),
    PreTrainedModel.from_pretrained(settings.source, {
      config: { model_type: "custom" }, // the file holds the whole model, whatever its family
      dtype: quantised ? "q8" : "fp32",
      progress_callback: ({ status, file, loaded }) => {
        if (status === "progress" && file.endsWith(".onnx")) postMessage({ loaded });
      },
    }),
  ]);
  const row = (values) => new Tensor("int64", BigInt64Array.from(values, BigInt), [1, values.length]);

  return async (text) => {
    const all = tokenizer.encode(text);
    const truncated = all.length > settings.tokenLimit;
    // The library's own truncation would drop the closing token.
    const ids = truncated ? [...all.slice(0, settings.tokenLimit - 1), all.at(-1)] : all;
    const { logits } = await model({ input_ids: row(ids), attention_mask: row(ids.map(() => 1)) });
    const probabilities = softmax([...logits.data]);
    const ranked = settings.codes
      .map((code, index) => ({ ...code, probability: probabilities[index] }))
      .sort((a, b) => b.probability * b.weight - a.probability * a.weight);
    return { ranked, truncated };
  };
}

let coder = null;
let queue = Promise.resolve();

async function reply(message) {
  if (coder) return postMessage({ result: await coder(message) });
  coder = await loadCoder(message);
  postMessage({});
}

onmessage = ({ data }) => {
  queue = queue.then(() => reply(data)).catch(reportError);
};
