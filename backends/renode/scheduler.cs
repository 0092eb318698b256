// Runs a machine's cores in turn, on the calling thread and on one clock.
// Renode's own scheduler gives each core a thread and moves time in quanta,
// which costs two context switches a core for each, shows all but one core a
// stale clock, and cannot skip idle time.
namespace Antmicro.Renode.Peripherals.VolnVP
{
    using System;
    using System.Collections;
    using System.Linq;
    using System.Reflection;
    using System.Threading;

    using Antmicro.Migrant;
    using Antmicro.Renode.Core;
    using Antmicro.Renode.Exceptions;
    using Antmicro.Renode.Peripherals.Bus;
    using Antmicro.Renode.Peripherals.CPU;
    using Antmicro.Renode.Time;

    // The private members of Renode that the host relies on are all reached through here.
    internal static class Internals
    {
        public static FieldInfo Field<T>(string name) => typeof(T).GetField(name, Private) ?? throw Missing<T>(name);

        public static TDelegate Method<T, TDelegate>(T target, string name) where TDelegate : Delegate
            => (TDelegate)Delegate.CreateDelegate(typeof(TDelegate), target, typeof(T).GetMethod(name, Private) ?? throw Missing<T>(name));

        private static Exception Missing<T>(string name)
            => new RecoverableException($"this Renode has no {typeof(T).Name}.{name}; voln-vp is tested with Renode 1.16.1");

        private const BindingFlags Private = BindingFlags.Instance | BindingFlags.NonPublic;
    }

    // The machine's clock source. It catches up with the running core before any
    // timer looks at it, and holds the scheduler's state, so that a snapshot does too.
    public sealed class Clock : BaseClockSource, ITimeSource
    {
        public static void Install(Machine machine) => Internals.Field<Machine>("clockSource").SetValue(machine, new Clock(machine));

        public override void AddClockEntry(ClockEntry entry)
        {
            ReportTimeProgress();
            base.AddClockEntry(entry);
        }

        public override void ExchangeClockEntryWith(Action handler, Func<ClockEntry, ClockEntry> visitor, Func<ClockEntry> factory)
        {
            ReportTimeProgress();
            base.ExchangeClockEntryWith(handler, visitor, factory);
        }

        public override ClockEntry GetClockEntry(Action handler)
        {
            ReportTimeProgress();
            return base.GetClockEntry(handler);
        }

        // Renode's own brings every timer up to date, which makes polling a counter slow.
        public override void GetClockEntryInLockContext(Action handler, Action<ClockEntry> visitor) => visitor(GetClockEntry(handler));

        public override void ExecuteInLock(Action action)
        {
            ReportTimeProgress();
            base.ExecuteInLock(action);
        }

        public void ReportTimeProgress() => CatchUp?.Invoke();

        public void RegisterSink(ITimeSink sink) => sink.TimeHandle = new TimeHandle(this, sink);

        public void ReportHandleActive() { }

        public TimeInterval Quantum { get => machine.LocalTimeSource.Quantum; set => machine.LocalTimeSource.Quantum = value; }

        public ITimeDomain Domain => machine.LocalTimeSource.Domain;

        public TimeInterval NearestSyncPoint => CurrentValue;

        public TimeInterval ElapsedVirtualTime => CurrentValue;

        [Transient]
        internal Action CatchUp;
        internal ulong Instructions, Remainder;
        internal int Turn;
        internal bool[] Busy;

        private Clock(Machine machine) => this.machine = machine;

        private readonly Machine machine;
    }

    internal interface IScheduler : IDisposable
    {
        // Runs the guest until the clock reads `until`, in nanoseconds, or Stop is called.
        void Run(ulong until);

        void Stop();

        // Does something to a peripheral from outside the guest.
        void Intervene(Action action);

        ulong Instructions { get; }
    }

    internal sealed class Scheduler : IScheduler
    {
        public Scheduler(Machine machine, Bridge bridge, Link link)
        {
            this.machine = machine;
            this.bridge = bridge;
            this.link = link;
            clock = (Clock)machine.ClockSource;
            source = machine.LocalTimeSource;
            currentCore = (ThreadLocal<int>)Internals.Field<SystemBus>("cachedCpuId").GetValue(machine.SystemBus);
            deferred = (ICollection)Internals.Field<TimeSourceBase>("delayedActions").GetValue(source);
            advanceSource = Internals.Method<TimeSourceBase, Action<TimeInterval>>(source, "UpdateTime");
            runDeferred = Internals.Method<TimeSourceBase, Action>(source, "ExecuteSyncPhase");
            cores = machine.SystemBus.GetCPUs().Cast<BaseCPU>().Select(cpu => new Core
            {
                CPU = cpu,
                Slot = machine.SystemBus.GetCPUSlot(cpu),
                Finished = Internals.Method<BaseCPU, Func<ExecutionResult, bool>>(cpu, "ExecutionFinished"),
                Report = Internals.Method<BaseCPU, Action<ulong>>(cpu, "ReportProgress"),
                Waker = cpu is CortexM cortexM ? new Waker(cortexM) : null,
            }).OrderBy(core => core.Slot).ToArray();
            clock.Busy ??= new bool[cores.Length];
            foreach(var core in cores)
            {
                // A core that has a thread starts no other.
                coreThread.SetValue(core.CPU, Thread.CurrentThread);
                clock.RegisterSink(core.CPU);
            }
            clock.CatchUp = CatchUp;
            bridge.SyncTime = () => { };
            registration = TimeDomainsManager.Instance.RegisterCurrentThread(() => new TimeStamp(clock.CurrentValue, source.Domain));
            EmulationManager.Instance.CurrentEmulation.ExternalsManager.Start();
            machine.Start();
        }

        public void Dispose()
        {
            machine.Pause();
            EmulationManager.Instance.CurrentEmulation.ExternalsManager.Pause();
            foreach(var core in cores)
            {
                coreThread.SetValue(core.CPU, null);
                core.Waker?.Dispose();
            }
            clock.CatchUp = null;
            registration.Dispose();
        }

        public void Run(ulong until)
        {
            this.until = until;
            stopped = false;
            var idleTurns = 0;
            while(!stopped && Now < until && !link.Interrupted)
            {
                if(idleTurns < cores.Length)
                {
                    var turn = clock.Turn;
                    clock.Turn = (turn + 1) % cores.Length;
                    idleTurns = TakeTurn(turn) ? 0 : idleTurns + 1;
                }
                else
                {
                    Advance(Horizon(deferred.Count > 0 ? source.Quantum.Ticks : LongestSkip));
                    idleTurns = 0;
                }
                ((Action)afterTurn.GetValue(source))?.Invoke();
                runDeferred();
            }
        }

        public void Stop()
        {
            stopped = true;
            if(running is TranslationCPU cpu)
            {
                // The first ends a bus access's instruction; the second, any other block.
                cpu.RequestTranslationBlockRestart(quiet: true);
                cpu.RequestReturn();
            }
        }

        public void Intervene(Action action) => action();

        public ulong Instructions => clock.Instructions;

        // Returns whether the core had work.
        private bool TakeTurn(int turn)
        {
            var core = cores[turn];
            var cpu = core.CPU;
            if(cpu.IsHalted || cpu.IsPaused)
            {
                return clock.Busy[turn] = false;
            }
            // Busy cores share the passing time, so that each keeps its own speed.
            clock.Busy[turn] = true;
            rate = 0;
            foreach(var busy in clock.Busy)
            {
                rate += busy ? cpu.PerformanceInMips : 0;
            }
            var budget = (Horizon(source.Quantum.Ticks) * rate + 999) / 1000;
            var before = clock.Instructions;
            currentCore.Value = core.Slot;
            counted = cpu.ExecutedInstructions;
            running = cpu;
            var result = cpu.ExecuteInstructions(Math.Min(budget, int.MaxValue), out var executed);
            CatchUp();
            running = null;
            core.Waker?.AfterTurn();
            core.Report(executed);
            var waiting = !core.Finished(result) && result == ExecutionResult.WaitingForInterrupt;
            clock.Busy[turn] = !waiting;
            if(result == ExecutionResult.Aborted)
            {
                bridge.Call(new Message { Op = Op.Abort });
            }
            if(clock.Instructions != before)
            {
                core.EmptyTurns = 0;
                return true;
            }
            // A core that only ever takes exceptions must not hold the clock still.
            return !waiting && ++core.EmptyTurns < 100;
        }

        // How far the clock may move before something is due.
        private ulong Horizon(ulong limit) => Math.Max(1, Math.Min(Math.Min(limit, until - Now), clock.NearestLimitIn.Ticks));

        private void CatchUp()
        {
            var total = running?.ExecutedInstructions ?? counted;
            if(total <= counted)
            {
                return;
            }
            var scaled = (total - counted) * 1000 + clock.Remainder;
            clock.Instructions += total - counted;
            clock.Remainder = scaled % rate;
            counted = total;
            Advance(Math.Min(scaled / rate, until - Now));
        }

        private void Advance(ulong nanoseconds)
        {
            var interval = TimeInterval.FromTicks(nanoseconds);
            advanceSource(interval);
            clock.Advance(interval);
        }

        private ulong Now => clock.CurrentValue.Ticks;

        private BaseCPU running;
        private ulong until, counted;
        private ulong rate; // instructions a microsecond, over all busy cores
        private bool stopped;

        private readonly Machine machine;
        private readonly Bridge bridge;
        private readonly Link link;
        private readonly Clock clock;
        private readonly TimeSourceBase source;
        private readonly Core[] cores;
        private readonly ThreadLocal<int> currentCore;
        private readonly ICollection deferred;
        private readonly Action<TimeInterval> advanceSource;
        private readonly Action runDeferred;
        private readonly IDisposable registration;
        private readonly FieldInfo coreThread = Internals.Field<BaseCPU>("cpuThread");
        private readonly FieldInfo afterTurn = Internals.Field<TimeSourceBase>("SinksReportedHook");

        // Timers multiply the time that has passed, which must not overflow.
        private const ulong LongestSkip = 10 * TimeInterval.TicksPerSecond;

        private sealed class Core
        {
            public BaseCPU CPU;
            public int Slot, EmptyTurns;
            public Func<ExecutionResult, bool> Finished;
            public Action<ulong> Report;
            public Waker Waker;
        }
    }
}
