// The extension module tallis._native, and its free functions.
#include "binding.hpp"

#include <tallis/types.hpp>

#include <array>
#include <new>

#include "open_regions.hpp"
#include "report/file/json.hpp"
#include "report/ranks/open_job.hpp"

namespace tallis::python {

PyObject* to_text(std::string_view bytes) {
    return PyUnicode_DecodeUTF8(bytes.data(), static_cast<Py_ssize_t>(bytes.size()), "replace");
}

PyObject* raise_error(tallis_status status, std::string_view message) {
    const Reference errors{PyImport_ImportModule("tallis._error")};
    if (!errors) return nullptr;
    const Reference error{
        PyObject_CallMethod(errors.get(), "from_status", "iN", status, to_text(message))};
    if (error) PyErr_SetObject(reinterpret_cast<PyObject*>(Py_TYPE(error.get())), error.get());
    return nullptr;
}

void free_instance(PyObject* instance) {
    PyTypeObject* type = Py_TYPE(instance);
    reinterpret_cast<freefunc>(PyType_GetSlot(type, Py_tp_free))(instance);
    Py_DecRef(reinterpret_cast<PyObject*>(type));
}

namespace {

PyObject* event_names(PyObject* /*module*/, PyObject* /*unused*/) {
    Reference names{PyList_New(0)};
    for (std::size_t index = 0; names; ++index) {
        const char* name = tallis_event_name(index);
        if (name == nullptr) break;
        const Reference text{to_text(name)};
        if (!text || PyList_Append(names.get(), text.get()) != 0) return nullptr;
    }
    return names.release();
}

PyObject* regions_are_measured(PyObject* /*module*/, PyObject* /*unused*/) {
    return PyBool_FromLong(tallis_regions_are_measured());
}

class OtherThreadsRun {
public:
    OtherThreadsRun() = default;
    OtherThreadsRun(const OtherThreadsRun&) = delete;
    OtherThreadsRun& operator=(const OtherThreadsRun&) = delete;
    ~OtherThreadsRun() { PyEval_RestoreThread(state_); }

private:
    PyThreadState* state_ = PyEval_SaveThread();
};

// The command's own reader finds and checks the files, merges a job's ranks, and brings a journal
// or an older version up to date.
PyObject* checked_result(PyObject* /*module*/, PyObject* arguments) try {
    const char* path = nullptr;
    if (!PyArg_ParseTuple(arguments, "y", &path)) return nullptr;
    return to_text([path] {
        const OtherThreadsRun meanwhile;
        const std::string name{path};
        return report::to_json(report::open_results(report::find_results({&name, 1})).recording);
    }());
} catch (const Error& error) {
    return raise_error(static_cast<tallis_status>(error.status()), error.what());
} catch (const std::bad_alloc&) {
    return PyErr_NoMemory();
} catch (const std::exception& error) {
    return raise_error(TALLIS_SYSTEM, error.what());
}

int fill_module(PyObject* module) {
    const auto add = [module](const char* name, PyObject* made) {
        return made != nullptr && PyModule_AddObjectRef(module, name, Reference{made}.get()) == 0;
    };
    const bool is_filled = add("Set", make_set_type()) && add("Marker", make_marker_type()) &&
                           add("version", to_text(tallis_version()));
    return is_filled ? 0 : -1;
}

}  // namespace
}  // namespace tallis::python

// NOLINTNEXTLINE(readability-identifier-naming): Python looks for this name
PyMODINIT_FUNC PyInit__native() {
    namespace python = tallis::python;
    static std::array functions{
        PyMethodDef{"event_names", python::event_names, METH_NOARGS, nullptr},
        PyMethodDef{"regions_are_measured", python::regions_are_measured, METH_NOARGS,
                    "Whether `--regions` or TALLIS_EVENTS has turned the regions on."},
        PyMethodDef{"checked_result", python::checked_result, METH_VARARGS, nullptr},
        PyMethodDef{"resume_regions", python::resume_regions, METH_O, nullptr},
        PyMethodDef{"suspend_regions", python::suspend_regions, METH_O, nullptr},
        PyMethodDef{}};
    static std::array slots{PyModuleDef_Slot{Py_mod_exec, python::as_slot(python::fill_module)},
                            PyModuleDef_Slot{}};
    static PyModuleDef definition{.m_base = PyModuleDef_HEAD_INIT,
                                  .m_name = "tallis._native",
                                  .m_methods = functions.data(),
                                  .m_slots = slots.data()};
    return PyModuleDef_Init(&definition);
}
