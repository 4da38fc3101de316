"""Keeps a test's MPI jobs on shared memory and loopback, and lets them outnumber the cores."""

MPI_SETTINGS = {
    "HYDRA_IFACE": "lo", "HYDRA_LAUNCHER": "fork", "UCX_TLS": "self,sm",
    "OMPI_MCA_oob_tcp_if_include": "lo", "OMPI_MCA_btl": "self,vader", "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_plm": "isolated", "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMP_WAIT_POLICY": "passive",
}
