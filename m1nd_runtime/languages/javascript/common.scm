; First, so that a returned function or object is kept before it is read
(return_statement . (_) @returned)

; Definitions and scopes
(class_declaration name: (_) @name) @class
(class "class") @class_value
(function_declaration name: (_) @name) @function
(generator_function_declaration name: (_) @name) @function
(method_definition name: (_) @name) @method
[(arrow_function) (function_expression) (generator_function)] @function_value
(for_in_statement) @loop
[(for_statement) (catch_clause) (switch_body) (else_clause) (finally_clause)] @block
(if_statement consequence: (statement_block) @block)
(while_statement body: (statement_block) @block)
(do_statement body: (statement_block) @block)
(try_statement body: (statement_block) @block)
(statement_block (statement_block) @block)
(program (statement_block) @block)

; Bindings
(lexical_declaration (variable_declarator name: (_) @target) @variable) @declaration_of
(variable_declaration (variable_declarator name: (_) @target) @variable) @declaration_of
(assignment_expression left: (_) @target right: (_) @value) @assignment
(augmented_assignment_expression left: (_) @target operator: ["||=" "??=" "&&="] right: (_) @value) @assignment
(object) @object
(if_statement condition: (_) @test) @guard
(catch_clause parameter: (_) @shadow)

; Imports and exports
(import_statement) @import
(export_statement) @export

; Uses
(call_expression function: (_) @callee) @invocation
(new_expression constructor: (_) @call)
(decorator [(identifier) (member_expression)] @reference)
(object (shorthand_property_identifier) @read)
(assignment_expression left: (member_expression) @read)
(pair value: [(identifier) (member_expression)] @read)
(variable_declarator value: [(identifier) (member_expression)] @read)
(assignment_expression right: [(identifier) (member_expression)] @read)
(assignment_pattern right: [(identifier) (member_expression)] @read)
(object_assignment_pattern right: [(identifier) (member_expression)] @read)
(arrow_function body: [(identifier) (member_expression)] @read)
(for_in_statement right: [(identifier) (member_expression)] @read)
(switch_case value: [(identifier) (member_expression)] @read)
(export_statement value: [(identifier) (member_expression)] @read)
(arguments [(identifier) (member_expression)] @read)
(array [(identifier) (member_expression)] @read)
(return_statement [(identifier) (member_expression)] @read)
(throw_statement [(identifier) (member_expression)] @read)
(await_expression [(identifier) (member_expression)] @read)
(yield_expression [(identifier) (member_expression)] @read)
(binary_expression [(identifier) (member_expression)] @read)
(unary_expression [(identifier) (member_expression)] @read)
(update_expression [(identifier) (member_expression)] @read)
(ternary_expression [(identifier) (member_expression)] @read)
(augmented_assignment_expression [(identifier) (member_expression)] @read)
(subscript_expression [(identifier) (member_expression)] @read)
(parenthesized_expression [(identifier) (member_expression)] @read)
(spread_element [(identifier) (member_expression)] @read)
(template_substitution [(identifier) (member_expression)] @read)
