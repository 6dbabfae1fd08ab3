"""For `irislib lab`. Left to itself, JupyterLab fetches news, its latest version and extensions."""

c = get_config()
c.LabApp.news_url = None
c.LabApp.check_for_updates_class = "jupyterlab.NeverCheckForUpdate"
c.LabApp.extension_manager = "readonly"
