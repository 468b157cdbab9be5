# A service class names the states to apply, and gives them their data.
applications:
  - demo
parameters:
  _param:
    demo_audience: world
  demo:
    greeting: Hello, ${_param:demo_audience}!
    pages:
      layers: Nodes include classes, and a later value wins over an earlier one.
      states: States turn the merged parameters into files, packages and services.
# Its contract: `kmodel lint` and `kmodel apply` hold every node of the class to it.
schema:
  properties:
    demo:
      additionalProperties: false
      properties:
        greeting: {type: string, description: The text of greeting.txt.}
        pages: {type: object, additionalProperties: {type: string}, description: 'The sections of notes.md, by title.'}
    _param:
      properties:
        demo_audience: {type: string, description: Who is greeted.}
