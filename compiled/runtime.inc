// A Session's set-up, its threads, its waits and its errors.

namespace weft::detail {

WEFT_EXTERN template std::string str_cat(std::initializer_list<StrPiece>);
WEFT_EXTERN template void raise_failure(const Status&);
WEFT_EXTERN template void refuse_feed(std::string_view, const Dims&,
                                      std::initializer_list<StrPiece>);
WEFT_EXTERN template void refuse_disagreement(std::string_view, Index, std::string_view, Index,
                                              std::string_view);

WEFT_EXTERN template std::shared_ptr<Resources> open_resources(std::span<const VariableSlot>,
                                                               SettledVariables&&,
                                                               const SessionOptions&);
WEFT_EXTERN template void Resources::repair_after_fork(void (*)(void*) noexcept);
WEFT_EXTERN template void Resources::free_common_locks();
WEFT_EXTERN template void Resources::close() noexcept;
WEFT_EXTERN template std::shared_ptr<StepPool> make_worker_pool(const ThreadLimits&, TaskExecutor*);
WEFT_EXTERN template WorkspacePool::Workspace& WorkspacePool::take();

WEFT_EXTERN template Wake VariableStore::finish_locking(const VariableAccess&, bool,
                                                        const WaitLimits&);
WEFT_EXTERN template void VariableStore::refuse_unassigned(std::size_t) const;
WEFT_EXTERN template void VariableStore::Locks::give_up(const VariableAccess&, Wake) const;
WEFT_EXTERN template void FairLock::hand_over();
WEFT_EXTERN template void ReaderSlots::tell_writers(const VariableAccesses*) noexcept;
WEFT_EXTERN template void LockHolders::search() const;

WEFT_EXTERN template class numerics::StepValues<>;
WEFT_EXTERN template class numerics::Explanation<>;
WEFT_EXTERN template class numerics::Check<>;

WEFT_EXTERN template void drive_call(Resources&, const CallSpec&, const CallMemory&,
                                     std::span<QueueTransfer>, const WaitLimits&, Index,
                                     StageCode&);
WEFT_EXTERN template void start_runners(const std::shared_ptr<Resources>&, std::span<const Refill>,
                                        Coordinator&);

}  // namespace weft::detail
