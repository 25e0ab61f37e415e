project:
  type: website
  resources: [workbench.jpg]

format:
  html:
    theme: cosmo
    toc: true
    html-math-method: mathml
    code-overflow: wrap
    css: styles.css
    grid: {body-width: 980px}

website:
  search: true
  sidebar:
    style: docked
    collapse-level: 1
    contents:
      - index.ipynb
      - section: Guides
        contents: [guide/search.ipynb, guide/words.ipynb, guide/feedback.ipynb, guide/sorting.ipynb,
                   guide/workbench.ipynb, guide/objects.ipynb, guide/counting.ipynb, guide/annotations.ipynb,
                   guide/slides.ipynb, guide/maps.ipynb,
                   guide/scans.ipynb, guide/curating.ipynb, guide/signatures.ipynb, guide/files.ipynb, guide/large.ipynb,
                   guide/command_line.ipynb]
      - section: Reference
        contents: [reference/api.ipynb, settings.ipynb, reference/papers.ipynb, reference/architecture.ipynb]
      - section: Codebooks
        contents: [quantise/nearest.ipynb, quantise/lloyd.ipynb, quantise/elbg.ipynb, quantise/codebooks.ipynb,
                   quantise/fisher.ipynb]
      - section: Signatures
        contents: [colour/lab.ipynb, texture/gabor.ipynb, texture/patches.ipynb, signatures/protocol.ipynb,
                   signatures/paper.ipynb, signatures/folding.ipynb, signatures/plain.ipynb, signatures/attention.ipynb,
                   signatures/layout.ipynb, signatures/rich.ipynb, signatures/function.ipynb, signatures/choosing.ipynb]
      - section: Pretrained networks
        contents: [networks/checkpoints.ipynb, networks/running.ipynb, networks/batching.ipynb, networks/linear.ipynb,
                   networks/transformer.ipynb, networks/vision.ipynb, networks/meanings.ipynb,
                   signatures/pretrained.ipynb, signatures/dinov2.ipynb, signatures/siglip2.ipynb]
      - section: Learning
        contents: [learning/distances.ipynb, learning/kernels.ipynb, learning/svm.ipynb, learning/learners.ipynb,
                   learning/estimators.ipynb, learning/links.ipynb, learning/diffusion.ipynb,
                   learning/boundary.ipynb, learning/relevance.ipynb,
                   learning/priors.ipynb, learning/shortlist.ipynb, learning/active.ipynb, metrics.ipynb]
      - section: Classes and models
        contents: [learning/gaussian_process.ipynb, learning/piles.ipynb, learning/calibration.ipynb,
                   learning/intervals.ipynb, models/model.ipynb, models/description.ipynb, models/images.ipynb,
                   models/objects.ipynb, models/instances.ipynb, models/pixels.ipynb,
                   models/occlusion.ipynb, models/saving.ipynb]
      - section: Regions and objects
        contents: [colour/gradient.ipynb, regions/watershed.ipynb, regions/membership.ipynb, regions/fuzzy.ipynb,
                   regions/graphs.ipynb, regions/matching.ipynb, detection/regionsets.ipynb, detection/regional.ipynb,
                   detection/parts.ipynb, detection/outlines.ipynb, detection/candidates.ipynb, detection/objects.ipynb,
                   detection/unseen.ipynb]
      - section: Every instance
        contents: [detection/boxes.ipynb, detection/choosing.ipynb, detection/sampling.ipynb, detection/descriptors.ipynb,
                   learning/nystrom.ipynb, detection/augmenting.ipynb, detection/proposals.ipynb, detection/windows.ipynb,
                   detection/tracing.ipynb, detection/rotating.ipynb, detection/beliefs.ipynb, detection/teaching.ipynb,
                   detection/segmenter.ipynb, detection/tokens.ipynb, detection/settling.ipynb]
      - section: Every pixel
        contents: [regions/strokes.ipynb, segmentation/lazy.ipynb, segmentation/smoothing.ipynb, segmentation/materials.ipynb,
                   segmentation/details.ipynb, segmentation/context.ipynb, segmentation/scenes.ipynb,
                   segmentation/sampling.ipynb, segmentation/experts.ipynb, segmentation/edges.ipynb,
                   segmentation/classifier.ipynb, segmentation/panel.ipynb, segmentation/teaching.ipynb]
      - section: Colour spaces and contours
        contents: [colour/primaries.ipynb, colour/spaces.ipynb, colour/neighbours.ipynb, colour/selectors.ipynb,
                   colour/selection.ipynb, colour/comparison.ipynb, regions/linewidth.ipynb, regions/contours.ipynb,
                   regions/ruling.ipynb, regions/enclosing.ipynb, regions/lettering.ipynb, regions/rasters.ipynb,
                   regions/borders.ipynb, regions/geopackage.ipynb,
                   regions/polygons.ipynb, regions/saving.ipynb]
      - section: Duplicates
        contents: [copies/alignment.ipynb, neighbours/index.ipynb, copies/sketches.ipynb, copies/warping.ipynb,
                   copies/differences.ipynb, copies/tones.ipynb, copies/watermarks.ipynb, copies/comparing.ipynb,
                   copies/resemblance.ipynb]
      - section: Benchmarks
        contents: benchmarks/*.ipynb
      - section: Images
        contents: images/*.ipynb
      - section: The store
        contents: store/*.ipynb
      - section: Indexing
        contents: indexing/*.ipynb
      - section: Results
        contents: [results/ranking.ipynb, results/classes.ipynb, results/locating.ipynb, results/heat.ipynb,
                   results/instances.ipynb, results/detections.ipynb, results/counts.ipynb, results/coordinates.ipynb,
                   results/page_maps.ipynb, results/areas.ipynb, results/map_files.ipynb, results/maps.ipynb, results/exports.ipynb]
      - section: Annotations
        contents: [annotations/pages.ipynb, annotations/documents.ipynb, annotations/folders.ipynb,
                   annotations/pictures.ipynb, annotations/shapes.ipynb, annotations/sheets.ipynb, annotations/coco.ipynb,
                   annotations/voc.ipynb, annotations/yolo.ipynb, annotations/labelme.ipynb, annotations/cvat.ipynb,
                   annotations/geojson.ipynb, annotations/reading.ipynb, annotations/paint.ipynb,
                   annotations/rasters.ipynb, annotations/scribbles.ipynb, annotations/pairing.ipynb]
      - section: The collection
        contents: collection/*.ipynb
      - section: The workbench
        contents: [workbench/widget.ipynb, workbench/state.ipynb, workbench/preferences.ipynb, workbench/job.ipynb,
                   workbench/cards.ipynb, workbench/viewing.ipynb, workbench/learning.ipynb, workbench/finding.ipynb, workbench/sorting.ipynb, workbench/counting.ipynb,
                   workbench/painting.ipynb, workbench/reviewing.ipynb, workbench/exporting.ipynb]
      - section: The application
        contents: app/*.ipynb
      - section: Foundations
        contents: [runtime.ipynb, files.ipynb, errors.ipynb]

metadata-files: [nbdev.yml]
