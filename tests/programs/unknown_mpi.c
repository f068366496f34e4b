/* With -DLIBRARY, an MPI that has three functions; else a program for it. */
int MPI_Init(int *argc, char ***argv);
int MPI_Send(const void *data, int count, int type, int to, int tag, int comm);
int MPI_Finalize(void);

#ifdef LIBRARY
int MPI_Init(int *argc, char ***argv)
{
    return !argc || !argv;
}

int MPI_Send(const void *data, int count, int type, int to, int tag, int comm)
{
    return !data || count != 1 || type != 2 || to != 3 || tag != 4 || comm != 5;
}

int MPI_Finalize(void)
{
    return 0;
}
#else
int main(int argc, char **argv)
{
    return MPI_Init(&argc, &argv) || MPI_Send("", 1, 2, 3, 4, 5)
           || MPI_Finalize();
}
#endif
