// Records which blocks of code ran, how far, and where each went next.
//
// A core calls its block-finished hook on the way back to its main loop, which
// a block no longer takes once it has been chained to the next. Renode chains
// nothing while that hook is on. Here it is on only from the look-up of a block
// to the end of that block: every block is compiled with the call, each direct
// jump reports once and is then chained, and hot loops run at full speed.
namespace Antmicro.Renode.Peripherals.VolnVP
{
    using System;
    using System.Collections.Generic;
    using System.Linq;
    using System.Runtime.InteropServices;

    using Antmicro.Renode.Core;
    using Antmicro.Renode.Exceptions;
    using Antmicro.Renode.Peripherals.CPU;
    using Antmicro.Renode.Utilities.Binding;

    internal sealed unsafe class Coverage
    {
        // It must outlive the machine, whose cores call into it.
        public Coverage(Machine machine, Action<Message> send)
        {
            this.send = send;
            cores = machine.SystemBus.GetCPUs().Select(cpu => new Core(this, cpu as TranslationCPU
                ?? throw new RecoverableException($"coverage cannot follow a {cpu.GetType().Name}"))).ToArray();
        }

        // Turns the hook off, so that a snapshot does not have it.
        public void Rest() => Array.ForEach(cores, core => core.Hook(false));

        // Each goes at once, so that nothing is lost if the watchdog kills this process.
        private void Add(ulong address, ulong next, uint opcode, ushort count, Ending ending)
        {
            if(seen.Add((address, next, opcode, count, ending)))
            {
                send(new Message { Op = Op.Ran, A = address, B = next, C = opcode | (ulong)count << 32, D = (ulong)ending });
            }
        }

        private readonly Action<Message> send;
        private readonly Core[] cores;
        private readonly HashSet<(ulong, ulong, uint, ushort, Ending)> seen = new();

        // internal/backend/renode/coverage.go describes these.
        private enum Ending : ushort { Left, Inside, CutShort }

        private struct Run
        {
            public ulong Address, Next;
            public ushort Count;
        }

        private sealed class Core
        {
            public Core(Coverage owner, TranslationCPU cpu)
            {
                this.owner = owner;
                this.cpu = cpu;
                library = (IntPtr)Internals.Field<NativeBinder>("libraryAddress").GetValue(Internals.Field<TranslationCPU>("binder").GetValue(cpu));
                setHook = (delegate* unmanaged[SuppressGCTransition]<uint, void>)Export("tlib_set_block_finished_hook_present");
                getRegister = (delegate* unmanaged[SuppressGCTransition]<int, ulong>)Export("tlib_get_register_value");
                pcRegister = cpu is Arm ? 15 : 32;
                if(getRegister(pcRegister) != cpu.PC.RawValue)
                {
                    throw new RecoverableException($"coverage cannot read the PC of a {cpu.GetType().Name}");
                }
                // Renode's own wrappers for these cost several times what a block does.
                Attach("renode_attach_log_translation_block_fetch", new LookUpHandler(OnLookUp));
                Attach("renode_external_attach__ActionUInt64UInt32UInt32__LogDisassembly", new TranslationHandler(OnTranslation));
                Attach("renode_external_attach__ActionUInt64UInt32__OnBlockFinished", new FinishHandler(OnFinish));
                ((delegate* unmanaged<int, void>)Export("tlib_set_on_block_translation_enabled"))(1);
            }

            public void Hook(bool on)
            {
                hooked = on;
                setHook(on ? 1u : 0u);
            }

            private IntPtr Export(string name) => NativeLibrary.TryGetExport(library, name, out var address) ? address
                : throw new RecoverableException($"this Renode has no {name}; voln-vp is tested with Renode 1.16.1");

            private void Attach(string name, Delegate handler)
            {
                handlers.Add(handler);
                ((delegate* unmanaged<IntPtr, void>)Export(name))(Marshal.GetFunctionPointerForDelegate(handler));
            }

            private void OnLookUp(ulong address)
            {
                lookingUp = address;
                Hook(true);
            }

            private void OnTranslation(ulong address, uint size, uint flags)
            {
                // With no look-up, this is the rest of a block that is being cut short, and
                // the next report gives this block's address with the other one's count.
                cutShort = lookingUp != address;
                lacksHook = !hooked;
                (lookingUp, freshStart, freshSize) = (Nowhere, address, size);
                Hook(true);

                var bytes = new byte[sizeof(uint)];
                if(size > 0 && cpu.TryTranslateAddress(address, MpuAccess.InstructionFetch, out var physical))
                {
                    cpu.Bus.ReadBytes(physical, (int)Math.Min(size, sizeof(uint)), bytes, 0, context: cpu);
                }
                var opcode = BitConverter.ToUInt32(bytes);
                // Other code may have been loaded here since the reports that are remembered.
                if(opcodes.TryGetValue(address, out var before) && (ushort)before != (ushort)opcode)
                {
                    Array.Clear(recent);
                }
                opcodes[address] = opcode;
            }

            private void OnFinish(ulong address, uint count)
            {
                var next = getRegister(pcRegister);
                ref var last = ref recent[(int)((address * 31 + next) >> 1) & (RecentRuns - 1)];
                if(hooked || last.Address != address || last.Next != next || last.Count != count)
                {
                    last = cutShort ? default : new Run { Address = address, Next = next, Count = (ushort)count };
                    Report(address, count, next);
                }
            }

            private void Report(ulong address, uint count, ulong next)
            {
                // A block that stops inside itself has trapped there, or loops back to there.
                var inside = address == freshStart && next - address < freshSize;
                owner.Add(address, next, opcodes.GetValueOrDefault(address), (ushort)count, cutShort ? Ending.CutShort : inside ? Ending.Inside : Ending.Left);
                if(lacksHook)
                {
                    ((delegate* unmanaged<void>)Export("tlib_invalidate_translation_cache"))();
                }
                (cutShort, lacksHook, lookingUp, freshStart) = (false, false, Nowhere, Nowhere);
                Hook(false);
            }

            private bool hooked, cutShort, lacksHook;
            private ulong lookingUp = Nowhere, freshStart = Nowhere, freshSize;

            private readonly Coverage owner;
            private readonly TranslationCPU cpu;
            private readonly IntPtr library;
            private readonly int pcRegister;
            private readonly delegate* unmanaged[SuppressGCTransition]<uint, void> setHook;
            private readonly delegate* unmanaged[SuppressGCTransition]<int, ulong> getRegister;
            private readonly Run[] recent = new Run[RecentRuns];
            private readonly Dictionary<ulong, uint> opcodes = new Dictionary<ulong, uint>();
            private readonly List<Delegate> handlers = new List<Delegate>();

            private const ulong Nowhere = ulong.MaxValue;
            private const int RecentRuns = 1 << 14;

            private delegate void LookUpHandler(ulong address);
            private delegate void TranslationHandler(ulong address, uint size, uint flags);
            private delegate void FinishHandler(ulong address, uint count);
        }
    }
}
