// The base of tallis.Region: a name, and the two markers.
#include "binding.hpp"

#include <array>

#include "open_regions.hpp"

namespace tallis::python {
namespace {

struct Marker {
    PyObject head;
    PyObject* name;
    const char* bytes;  // the name's own UTF-8
};

PyObject* create_marker(PyTypeObject* type, PyObject* arguments, PyObject* keywords) {
    static std::array<char*, 2> names{const_cast<char*>("name")};
    PyObject* name = nullptr;
    const char* bytes = nullptr;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "U:Region", names.data(), &name) ||
        !PyArg_Parse(name, "s", &bytes))
        return nullptr;
    PyObject* made = PyType_GenericAlloc(type, 0);
    if (made == nullptr) return nullptr;
    auto* marker = reinterpret_cast<Marker*>(made);
    marker->name = Py_NewRef(name);
    marker->bytes = bytes;
    return made;
}

void destroy_marker(Marker* marker) {
    Py_DecRef(marker->name);
    free_instance(&marker->head);
}

PyObject* enter_marker(Marker* marker, PyObject* /*unused*/) {
    return open_region(marker->bytes) ? Py_NewRef(&marker->head) : nullptr;
}

// An end with no beginning is named in the report, and must not disturb the program.
PyObject* exit_marker(Marker* marker, PyObject* const* /*exception*/, Py_ssize_t /*count*/) {
    close_region(marker->bytes);
    release_entrance();
    return none();
}

PyObject* reset_marker(Marker* marker, PyObject* /*unused*/) {
    const tallis_status status = tallis_region_reset(marker->bytes);
    if (status == TALLIS_OK) return none();
    return raise_error(status, "the region is open. Fix: reset it after its block.");
}

PyObject* name_of_marker(PyObject* marker, void* /*unused*/) {
    return Py_NewRef(reinterpret_cast<Marker*>(marker)->name);
}

}  // namespace

PyObject* make_marker_type() {
    static std::array methods{
        PyMethodDef{"__enter__", as_method(enter_marker), METH_NOARGS, nullptr},
        PyMethodDef{"__exit__", as_method(exit_marker), METH_FASTCALL, nullptr},
        PyMethodDef{"reset", as_method(reset_marker), METH_NOARGS,
                    "Forgets this thread's calls so far, as after a warm-up."},
        PyMethodDef{}};
    static std::array properties{PyGetSetDef{"name", name_of_marker}, PyGetSetDef{}};
    std::array slots{PyType_Slot{Py_tp_new, as_slot(create_marker)},
                     PyType_Slot{Py_tp_dealloc, as_slot(destroy_marker)},
                     PyType_Slot{Py_tp_methods, methods.data()},
                     PyType_Slot{Py_tp_getset, properties.data()}, PyType_Slot{}};
    const PyType_Spec spec{"tallis._native.Marker", sizeof(Marker), 0,
                           Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE, slots.data()};
    return make_block_type(spec);
}

}  // namespace tallis::python
