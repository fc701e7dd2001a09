- id: adf-nb-check
  name: adf-nb check
  description: Finds silent failures and other flaws in Azure Data Factory, Synapse and Fabric pipelines.
  entry: adf-nb check --changed
  language: python
  files: (?i)\.(json|ipynb)$
  require_serial: true  # each factory is then loaded once
