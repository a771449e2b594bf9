version: v2
lint:
  use:
    - STANDARD
  except:
    # GraphStore, GraphReader and Sink read better without it.
    - SERVICE_SUFFIX
breaking:
  use:
    - FILE
