//! A compilation, with its options and its kernels as dictionaries.

use crate::Error;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::{PyBytes, PyDict};
use warplow_compiler::{ErrorKind, Input, Kernel, Number, Options, Parameter, ParameterKind};

/// A name for messages, the content, and whether it is a library.
type File = (String, PyBackedBytes, bool);

/// The code, its assembly, and the kernels.
type Compiled<'py> = (Bound<'py, PyBytes>, Option<String>, Vec<Bound<'py, PyDict>>);

/// Keeps buffers, and the libraries that it has read, for each `compile` that is given it. Threads may share one.
#[pyclass(frozen, module = "warplow")]
pub struct Compiler(warplow_compiler::Compiler);

#[pymethods]
impl Compiler {
    #[new]
    fn new() -> Self {
        Self(Default::default())
    }
}

#[pyfunction]
#[expect(clippy::too_many_arguments, reason = "as parameters, the options are named in a `TypeError`")]
pub fn compile<'py>(
    py: Python<'py>,
    files: Vec<File>,
    processor: Option<String>,
    triple: Option<String>,
    features: String,
    opt_level: i64,
    optimize: bool,
    file_type: &str,
    with_assembly: bool,
    fp_contract: &str,
    flush_subnormals: bool,
    short_pointers: bool,
    definitions: Vec<(String, u64)>,
    threads: usize,
    compiler: Option<&Compiler>,
) -> PyResult<Compiled<'py>> {
    let mut options = Options::default();
    (options.processor, options.triple, options.features) = (processor, triple, features);
    (options.optimize, options.flush_subnormals, options.short_pointers) = (optimize, flush_subnormals, short_pointers);
    (options.definitions, options.threads, options.with_assembly) = (definitions, threads, with_assembly);
    let chosen = [
        ("opt_level", "O", &*opt_level.to_string()),
        ("fp_contract", "fp-contract", fp_contract),
        ("file_type", "filetype", file_type),
    ];
    for (keyword, name, value) in chosen {
        options
            .set(name, value)
            .map_err(|cause| PyValueError::new_err(format!("`{keyword}` is {value}, but {cause}")))?;
    }

    let inputs = files.iter().map(|file| if file.2 { Input::library(&file.1) } else { Input::module(&file.1) });
    let inputs: Vec<_> = inputs.collect();
    let output = py.detach(|| match compiler {
        Some(Compiler(compiler)) => compiler.link_and_compile(&inputs, &options),
        None => warplow_compiler::link_and_compile(&inputs, &options),
    });
    let output = output.map_err(|error| raise(error, &files))?;
    let kernels = output.kernels.iter().map(|kernel| describe(py, kernel)).collect::<PyResult<_>>()?;
    let assembly = output.assembly.map(|text| String::from_utf8_lossy(&text).into_owned());
    Ok((PyBytes::new(py, &output.bytes), assembly, kernels))
}

fn raise(error: warplow_compiler::Error, files: &[File]) -> PyErr {
    let (kind, file) = match error.kind {
        ErrorKind::Options => ("options", None),
        ErrorKind::Module => ("module", files.get(error.input).map(|file| file.0.clone())),
        _ => ("internal", None),
    };
    let report = file.as_deref().map(|file| error.report(file));
    let (line, column) = error.location.map(|location| (location.line, location.column)).unzip();
    Error::new_err((error.message, kind, file, line, column, report))
}

/// A dictionary of some of a struct's fields, under their own names.
macro_rules! fields {
    ($py:expr, $from:expr, $($field:ident),+) => {{
        let fields = PyDict::new($py);
        $(fields.set_item(stringify!($field), &$from.$field)?;)+
        fields
    }};
}

fn describe<'py>(py: Python<'py>, kernel: &Kernel) -> PyResult<Bound<'py, PyDict>> {
    let parameter = |parameter: &Parameter| {
        let (kind, address_space) = match (parameter.kind, parameter.number) {
            (ParameterKind::Pointer { address_space }, _) => ("pointer", Some(address_space)),
            (_, Some(Number::Integer)) => ("integer", None),
            (_, Some(Number::Float)) => ("float", None),
            _ => ("other", None),
        };
        let fields = fields!(py, parameter, offset, size, align);
        fields.set_item("kind", kind)?;
        fields.set_item("address_space", address_space)?;
        Ok(fields)
    };
    let fields = fields!(py, kernel, name);
    fields.set_item("parameters", kernel.parameters.iter().map(parameter).collect::<PyResult<Vec<_>>>()?)?;
    let bounds = fields!(py, kernel.launch_bounds, max_threads, required_block, required_cluster);
    fields.set_item("launch_bounds", bounds)?;
    #[rustfmt::skip]
    let resources = fields!(
        py, kernel.resources,
        shared_bytes, stack_bytes, dynamic_stack, sgprs, vgprs, agprs, sgpr_spills, vgpr_spills, occupancy
    );
    fields.set_item("resources", resources)?;
    Ok(fields)
}
