// The page's styles and scripts, in the order in which they are joined.
(
    &[include_str!("vendor/uPlot.min.css")],
    &[include_str!("vendor/dagre.min.js"), include_str!("vendor/uPlot.iife.min.js")],
)
