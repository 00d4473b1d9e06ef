site_name: Hornbook
strict: true
use_directory_urls: false
exclude_docs: |
  *.py
  __pycache__
not_in_nav: |
  source/**
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn
hooks:
  - docs/hooks.py
theme:
  name: material
  font: false # the site asks no other host for anything
  features: [content.code.copy, navigation.indexes, search.highlight]
markdown_extensions:
  - pymdownx.superfences
  - toc:
      permalink: true
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            show_root_heading: true
            show_root_full_path: true
            merge_init_into_class: true
            members_order: source
            filters: ["!^_"]
            show_source: false
            docstring_options:
              warn_missing_types: false
              warn_unknown_params: false # a base class documents the arguments that it inherits
nav:
  - README.md
  - 中文: README.zh.md
  - installing.md
  - The course:
      - course/first-steps.md
      - course/first-steps.zh.md
      - course/guide.md
      - course/guide.zh.md
      - course/lessons.md
      - course/explain.md
      - course/inspect.md
      - course/datasets.md
  - The studio:
      - studio/index.md
      - studio/learn.md
      - studio/train.md
      - studio/try.md
      - studio/play.md
  - training.md
  - auto.md
  - runs.md
  - serving.md
  - troubleshooting.md
  - Tables and series:
      - tables/tables.md
      - tables/shipping.md
      - tables/estimators.md
      - tables/few-labels.md
      - tables/forecasting.md
  - Pictures:
      - pictures/images.md
      - multi-label.md
      - pictures/detection.md
      - pictures/regions.md
      - pictures/segmentation.md
      - pictures/faces.md
      - pictures/pose.md
      - pictures/video.md
      - pictures/onnx.md
      - pictures/generative.md
  - Text:
      - text/language-models.md
      - text/word-vectors.md
      - text/text-classification.md
      - text/bert.md
      - text/translation.md
      - text/chat.md
      - text/rlhf.md
      - text/captions.md
  - Search and games:
      - games/planning.md
      - games/games.md
      - games/alphago.md
      - games/q-learning.md
      - games/life.md
  - Logic, knowledge and early language systems:
      - reasoning/proving.md
      - reasoning/prolog.md
      - reasoning/consult.md
      - reasoning/dendral.md
      - reasoning/ask.md
      - reasoning/eliza.md
      - reasoning/shrdlu.md
      - reasoning/translate.md
  - Reference:
      - reference/catalogue.md
      - reference/glossary.md
      - reference/api.md
      - reference/figures.md
      - CHANGELOG.md
  - architecture.md
