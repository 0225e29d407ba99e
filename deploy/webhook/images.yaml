# Lets an overlay's `images` reach AGENT_IMAGE, the image of Spark pods' init container.
images:
  - kind: Deployment
    path: spec/template/spec/containers[]/env[]/value
