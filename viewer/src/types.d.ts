// Lets the classic scripts name the page's data, as `Data.Place`, and the two libraries in vendor/.

export * from "../data";
export as namespace Data;

declare global {
  const dagre: typeof import("@dagrejs/dagre");
  const uPlot: typeof import("uplot");
}
