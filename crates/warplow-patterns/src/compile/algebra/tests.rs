use super::compile;
use crate::Source;

fn compiled(text: &str) -> Result<String, String> {
    compile(&[Source { name: "test.pat".into(), text: text.into() }]).map_err(|error| error.to_string())
}

#[test]
fn a_faulty_rule_is_refused_with_its_position() {
    for (rule, cause) in [
        ("x => x;", "a pattern must start with an operation"),
        ("add(x) => x;", "`add` takes 2 operands, not 1"),
        ("add(x, 0) => y;", "`y` is unknown here"),
        ("add(x, y) if y == 0 => x;", "`y` is unknown here"),
        ("add(x, y) => fadd(x, y);", "no types fit this rule"),
        ("dag add(x, 1) => zext(trunc(x));", "a type in the result is not settled; write it after a colon"),
        ("mul(x, 2) => add(x, x);", "in the IR, a result may use each value only once"),
    ] {
        assert_eq!(compiled(&format!("\n{rule}")), Err(format!("test.pat:2:1: {cause}")));
    }
}

#[test]
fn a_commutative_operation_is_tried_both_ways() {
    let code = compiled("dag sub(add(x, y), x) => y;").unwrap();
    assert!(code.contains("return Some(v01);") && code.contains("return Some(v00);"), "{code}");
}

#[test]
fn types_that_only_the_result_makes_equal_are_compared() {
    assert!(compiled("trunc(zext(x)) => x;").unwrap().contains("if h.type_of(v00) == ty"));
}
